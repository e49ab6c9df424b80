{{- include "replan.check" . -}}
apiVersion: apps/v1
kind: {{ if .Values.postgresql.url }}Deployment{{ else }}StatefulSet{{ end }}
metadata:
  name: {{ include "replan.name" . }}
  labels: {{- include "replan.labels" . | nindent 4 }}
spec:
  {{- if not .Values.autoscaling.enabled }}
  replicas: {{ .Values.replicas }}
  {{- end }}
  selector:
    matchLabels: {{- include "replan.selector" . | nindent 6 }}
  template: {{- include "replan.pod" . | nindent 4 }}
  {{- if .Values.postgresql.url }}
  strategy:
    rollingUpdate: {maxUnavailable: 0, maxSurge: 1}
  {{- else }}
  serviceName: {{ include "replan.name" . }}-http
  # Otherwise a pod that never became ready would block the upgrade that fixes it.
  podManagementPolicy: Parallel
  volumeClaimTemplates:
    - metadata:
        name: store
      spec:
        accessModes: [ReadWriteOnce]
        {{- with .Values.persistence.storageClass }}
        storageClassName: {{ quote . }}
        {{- end }}
        resources:
          requests:
            storage: {{ .Values.persistence.size }}
  {{- end }}
