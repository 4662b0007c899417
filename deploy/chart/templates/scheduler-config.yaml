{{- if not .Values.exporterOnly }}
apiVersion: v1
kind: ConfigMap
metadata: {{- include "cacheward.metadata" (dict "root" .) | nindent 2 }}
data:
  config.yaml: |
    {{- include "cacheward.schedulerConfig" . | nindent 4 }}
{{- end }}
