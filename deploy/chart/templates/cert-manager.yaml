{{- if and (include "cacheward.hasWebhook" .) .Values.webhook.certManager }}
{{- $name := include "cacheward.name" . }}
{{- $hosts := include "cacheward.webhookHosts" . | fromJson }}
apiVersion: cert-manager.io/v1
kind: Issuer
metadata: {{- include "cacheward.metadata" (dict "root" . "suffix" "root") | nindent 2 }}
spec:
  selfSigned: {}
---
# A long-lived authority, so that the API server trusts both the old and the new certificate at a renewal.
apiVersion: cert-manager.io/v1
kind: Certificate
metadata: {{- include "cacheward.metadata" (dict "root" . "suffix" "authority") | nindent 2 }}
spec:
  isCA: true
  commonName: {{ $name }}
  duration: 87600h
  secretName: {{ $name }}-authority
  privateKey: {rotationPolicy: Never}
  issuerRef: {name: {{ $name }}-root}
---
apiVersion: cert-manager.io/v1
kind: Issuer
metadata: {{- include "cacheward.metadata" (dict "root" . "suffix" "authority") | nindent 2 }}
spec:
  ca: {secretName: {{ $name }}-authority}
---
apiVersion: cert-manager.io/v1
kind: Certificate
metadata: {{- include "cacheward.metadata" (dict "root" . "suffix" "webhook") | nindent 2 }}
spec:
  dnsNames: {{ toJson $hosts.names }}
  {{- with $hosts.addresses }}
  ipAddresses: {{ toJson . }}
  {{- end }}
  secretName: {{ $name }}-webhook
  issuerRef: {name: {{ $name }}-authority}
{{- end }}
