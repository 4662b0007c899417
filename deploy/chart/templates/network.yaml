# The extender's own port is on loopback, and is in neither the Service nor the policy.
apiVersion: v1
kind: Service
metadata: {{- include "cacheward.metadata" (dict "root" .) | nindent 2 }}
spec:
  selector: {{- include "cacheward.selector" . | nindent 4 }}
  ports:
    - {name: metrics, port: 10281, targetPort: metrics}
    {{- if include "cacheward.hasWebhook" . }}
    - {name: webhook, port: 443, targetPort: webhook}
    {{- end }}
{{- if .Values.networkPolicy.enabled }}
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata: {{- include "cacheward.metadata" (dict "root" .) | nindent 2 }}
spec:
  podSelector:
    matchLabels: {{- include "cacheward.selector" . | nindent 6 }}
  policyTypes: [Ingress]
  ingress:
    - ports: [{port: metrics}]
      {{- with .Values.networkPolicy.metricsFrom }}
      from: {{ toJson . }}
      {{- end }}
    {{- if include "cacheward.hasWebhook" . }}
    # From anywhere, because a managed API server is no pod that a policy could select.
    - ports: [{port: webhook}]
    {{- end }}
{{- end }}
