{{/* CEL for the API server. It only narrows which pods reach the webhook; the webhook decides. */}}

{{- define "cacheward.cel.routable" -}}
object.spec.schedulerName in ['default-scheduler', '{{ .Values.scheduler.name }}-lean']
&& object.spec.?nodeName.orValue('') == ''
&& size(object.spec.?resourceClaims.orValue([])) == 0
&& !object.metadata.?ownerReferences.orValue([]).exists(owner, owner.kind == 'DaemonSet')
{{- end }}

{{- define "cacheward.cel.hasHardRule" -}}
{{- $locality := "object.metadata.?annotations[?'cacheward.io/locality'].orValue('preferred').trim().lowerAscii()" -}}
{{ $locality }} != 'off' && ({{ $locality }} != 'preferred'
|| object.metadata.?labels.orValue({}).exists(key,
(key.startsWith('fluid.io/dataset.') && key.endsWith('.sched') && object.metadata.labels[key] == 'required')
|| (key == 'storageos.com/locality' && object.metadata.labels[key] == 'strict')
{{- if .Values.enforcePlacement }} || key == 'fluid.io/dataset'{{ end }}))
{{- end }}

{{- define "cacheward.cel.mayUseData" -}}
request.namespace in {{ toJson .Values.route.namespaces }}
|| object.spec.schedulerName != 'default-scheduler'
|| object.spec.?volumes.orValue([]).exists(volume, has(volume.persistentVolumeClaim) || has(volume.ephemeral))
|| object.metadata.?annotations.orValue({}).exists(key, key in ['cacheward.io/locality', 'fluid.io/datasets-in-use'])
|| object.metadata.?labels.orValue({}).exists(key, key == 'fluid.io/dataset' || key.startsWith('fluid.io/dataset.'))
{{- end }}
