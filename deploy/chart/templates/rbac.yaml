{{- define "cacheward.binding" }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: {{ .kind }}Binding
metadata: {{- include "cacheward.metadata" . | nindent 2 }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: {{ .kind }}, name: {{ .role | quote }}}
subjects:
  - {kind: ServiceAccount, name: {{ include "cacheward.name" .root }}, namespace: {{ .root.Release.Namespace | quote }}}
{{- end }}
{{- $name := include "cacheward.name" . }}
apiVersion: v1
kind: ServiceAccount
metadata: {{- include "cacheward.metadata" (dict "root" .) | nindent 2 }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {{- include "cacheward.metadata" (dict "root" . "namespace" "") | nindent 2 }}
rules: {{- .Files.Get "files/rules.json" | fromJsonArray | toYaml | nindent 2 }}
{{- include "cacheward.binding" (dict "root" . "namespace" "" "kind" "ClusterRole" "role" $name) }}
{{- if not .Values.exporterOnly }}
{{- /* The built-in roles follow the scheduler's needs from release to release; a copy would not. */}}
{{- range list "kube-scheduler" "volume-scheduler" }}
{{- include "cacheward.binding" (dict "root" $ "suffix" . "namespace" "" "kind" "ClusterRole" "role" (print "system:" .)) }}
{{- end }}
{{- include "cacheward.binding" (dict "root" . "suffix" "authentication" "namespace" "kube-system" "kind" "Role" "role" "extension-apiserver-authentication-reader") }}
{{- include "cacheward.binding" (dict "root" . "kind" "Role" "role" $name) }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: {{- include "cacheward.metadata" (dict "root" .) | nindent 2 }}
rules:
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    resourceNames: [{{ .Values.scheduler.name | quote }}]
    verbs: [get, update]
{{- end }}
