{{- define "cacheward.name" -}}
{{ contains "cacheward" .Release.Name | ternary .Release.Name (printf "%s-cacheward" .Release.Name) | trunc 50 | trimSuffix "-" }}
{{- end }}

{{- define "cacheward.selector" -}}
app.kubernetes.io/name: cacheward
app.kubernetes.io/instance: {{ .Release.Name | quote }}
{{- end }}

{{- define "cacheward.labels" -}}
{{ include "cacheward.selector" . }}
app.kubernetes.io/version: {{ .Chart.AppVersion | quote }}
app.kubernetes.io/managed-by: {{ .Release.Service }}
{{- end }}

{{/* Takes the root context as .root, and optionally .suffix, .labels, and .namespace ("" for none). */}}
{{- define "cacheward.metadata" -}}
name: {{ include "cacheward.name" .root }}{{ with .suffix }}-{{ . }}{{ end }}
{{- with hasKey . "namespace" | ternary .namespace .root.Release.Namespace }}
namespace: {{ . | quote }}
{{- end }}
labels:
  {{- include "cacheward.labels" .root | nindent 2 }}
  {{- with .labels }}{{ toYaml . | nindent 2 }}{{ end }}
{{- end }}

{{- define "cacheward.hasWebhook" -}}
{{ if and .Values.webhook.enabled (not .Values.exporterOnly) }}true{{ end }}
{{- end }}

{{- define "cacheward.skippedNamespaces" -}}
{{ prepend .Values.webhook.skipNamespaces .Release.Namespace | uniq | toJson }}
{{- end }}

{{/* The names and addresses that the webhook's certificate is for. */}}
{{- define "cacheward.webhookHosts" -}}
{{- $host := .Values.webhook.url | default "https://" | urlParse | pluck "hostname" | compact }}
{{- $isAddress := regexMatch "^[0-9.]+$|:" (join "" $host) }}
{{- $service := printf "%s.%s.svc" (include "cacheward.name" .) .Release.Namespace }}
{{- dict "names" (prepend ($isAddress | ternary list $host) $service) "addresses" ($isAddress | ternary $host list) | toJson }}
{{- end }}

{{/* files/scheduler-config.json is what `cacheward scheduler-config` prints. Only names are changed here. */}}
{{- define "cacheward.schedulerConfig" -}}
{{- $config := .Files.Get "files/scheduler-config.json" | fromJson }}
{{- range $config.profiles }}
{{- $_ := set . "schedulerName" (.schedulerName | replace "cacheward" $.Values.scheduler.name) }}
{{- end }}
{{- $_ := set $config.leaderElection "resourceName" .Values.scheduler.name }}
{{- $_ := set $config.leaderElection "resourceNamespace" .Release.Namespace }}
{{- toYaml $config }}
{{- end }}
