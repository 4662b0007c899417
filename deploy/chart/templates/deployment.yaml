{{- $schedules := not .Values.exporterOnly }}
{{- $annotations := deepCopy .Values.podAnnotations }}
{{- if $schedules }}
{{- $_ := set $annotations "checksum/scheduler-config" (include "cacheward.schedulerConfig" . | sha256sum) }}
{{- end }}
apiVersion: apps/v1
kind: Deployment
metadata: {{- include "cacheward.metadata" (dict "root" .) | nindent 2 }}
spec:
  replicas: {{ .Values.replicas }}
  selector:
    matchLabels: {{- include "cacheward.selector" . | nindent 6 }}
  template:
    metadata:
      labels: {{- include "cacheward.labels" . | nindent 8 }}
      annotations: {{ toJson $annotations }}
    spec:
      serviceAccountName: {{ include "cacheward.name" . }}
      priorityClassName: {{ .Values.priorityClassName | default (include "cacheward.name" .) }}
      # Service links would be CACHEWARD_… variables, which is where flags are read from.
      enableServiceLinks: false
      securityContext:
        runAsNonRoot: true
        runAsUser: 1000
        runAsGroup: 1000
        fsGroup: 1000
        seccompProfile: {type: RuntimeDefault}
      imagePullSecrets: {{ toJson .Values.imagePullSecrets }}
      nodeSelector: {{ toJson .Values.nodeSelector }}
      tolerations: {{ toJson .Values.tolerations }}
      topologySpreadConstraints:
        {{- range list "kubernetes.io/hostname" "topology.kubernetes.io/zone" }}
        - topologyKey: {{ . }}
          maxSkew: 1
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels: {{- include "cacheward.selector" $ | nindent 14 }}
        {{- end }}
      containers:
        - {{ include "cacheward.extenderContainer" . | indent 10 | trim }}
      {{- if $schedules }}
        - {{ include "cacheward.schedulerContainer" . | indent 10 | trim }}
      initContainers:
        - name: make-gate
          {{- include "cacheward.image" . | nindent 10 }}
          command: [sh, -c, "test -p /run/gate/config.yaml || mkfifo /run/gate/config.yaml"]
          resources: {{ toJson .Values.resources }}
          {{- include "cacheward.containerSecurity" . | nindent 10 }}
          volumeMounts:
            - {name: gate, mountPath: /run/gate}
      volumes:
        - name: gate
          emptyDir: {medium: Memory, sizeLimit: 1Mi}
        - name: scheduler-config
          configMap: {name: {{ include "cacheward.name" . }}}
        {{- if include "cacheward.hasWebhook" . }}
        - name: webhook-certificate
          secret: {secretName: {{ include "cacheward.name" . }}-webhook}
        {{- end }}
      {{- end }}
