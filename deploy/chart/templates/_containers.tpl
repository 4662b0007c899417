{{- define "cacheward.containerSecurity" -}}
securityContext:
  allowPrivilegeEscalation: false
  readOnlyRootFilesystem: true
  capabilities: {drop: [ALL]}
{{- end }}

{{- define "cacheward.image" -}}
image: {{ printf "%s:%s" .Values.image.repository (.Values.image.tag | default .Chart.AppVersion) | quote }}
imagePullPolicy: {{ .Values.image.pullPolicy }}
{{- end }}

{{- define "cacheward.extenderContainer" -}}
name: cacheward
{{ include "cacheward.image" . }}
args:
  - serve
  - --listen=127.0.0.1:10280
  - --metrics-listen=:10281
  - --log-level={{ .Values.logLevel }}
  - --scheduler-name={{ .Values.scheduler.name }}
  - --rack-label={{ .Values.topology.rackLabel }}
  - --zone-label={{ .Values.topology.zoneLabel }}
  - --region-label={{ .Values.topology.regionLabel }}
  {{- if not .Values.exporterOnly }}
  - --scheduler-config-file=/etc/scheduler/config.yaml
  - --scheduler-config-pipe=/run/gate/config.yaml
  {{- if .Values.enforcePlacement }}
  - --enforce-placement
  {{- end }}
  {{- end }}
  {{- if include "cacheward.hasWebhook" . }}
  - --webhook-listen=:10282
  - --webhook-cert-dir=/etc/webhook
  - --skip-namespaces={{ include "cacheward.skippedNamespaces" . | fromJsonArray | join "," }}
  {{- with .Values.route.volumes }}
  - --route-volumes={{ join "," . }}
  {{- end }}
  {{- with .Values.route.namespaces }}
  - --route-namespaces={{ join "," . }}
  {{- end }}
  {{- if .Values.route.workers }}
  - --route-workers
  {{- end }}
  {{- end }}
ports:
  - {name: metrics, containerPort: 10281}
  {{- if include "cacheward.hasWebhook" . }}
  - {name: webhook, containerPort: 10282}
  {{- end }}
startupProbe:
  httpGet: {path: /healthz, port: 10281}
  periodSeconds: 2
  failureThreshold: 60
livenessProbe:
  httpGet: {path: /healthz, port: 10281}
  timeoutSeconds: 5
readinessProbe:
  httpGet: {path: /readyz, port: 10281}
  periodSeconds: 2
  timeoutSeconds: 2
# Keeps answering until the scheduler has stopped and the Service has dropped this pod.
lifecycle:
  preStop:
    sleep: {seconds: 5}
resources: {{ toJson .Values.resources }}
{{ include "cacheward.containerSecurity" . }}
{{- if not .Values.exporterOnly }}
volumeMounts:
  - {name: scheduler-config, mountPath: /etc/scheduler, readOnly: true}
  - {name: gate, mountPath: /run/gate}
  {{- if include "cacheward.hasWebhook" . }}
  - {name: webhook-certificate, mountPath: /etc/webhook, readOnly: true}
  {{- end }}
{{- end }}
{{- end }}

{{- define "cacheward.schedulerContainer" -}}
{{- $tag := .Values.scheduler.image.tag | default (regexFind "^v[0-9]+\\.[0-9]+\\.[0-9]+" .Capabilities.KubeVersion.Version) -}}
name: kube-scheduler
image: {{ printf "%s:%s" .Values.scheduler.image.repository $tag | quote }}
command: [kube-scheduler]
args:
  # A named pipe, which Cacheward fills only once it has synced. Until then the scheduler cannot take the lease.
  - --config=/run/gate/config.yaml
  - --secure-port=10259
  # Checked every 30 s, so a rejected pod is tried again within 45 s even if no event wakes it.
  - --pod-max-in-unschedulable-pods-duration=15s
startupProbe:
  httpGet: {path: /healthz, port: 10259, scheme: HTTPS}
  periodSeconds: 2
  failureThreshold: 300
# Aimed at Cacheward, so that a scheduler whose extender is broken is stopped and gives up the lease.
livenessProbe:
  httpGet: {path: /readyz, port: 10281}
  periodSeconds: 2
  timeoutSeconds: 2
  failureThreshold: 3
readinessProbe:
  httpGet: {path: /healthz, port: 10259, scheme: HTTPS}
resources: {{ toJson .Values.scheduler.resources }}
{{ include "cacheward.containerSecurity" . }}
volumeMounts:
  - {name: gate, mountPath: /run/gate, readOnly: true}
{{- end }}
