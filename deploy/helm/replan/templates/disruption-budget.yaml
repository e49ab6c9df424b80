{{- if and .Values.postgresql.url .Values.disruptionBudget.enabled }}
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: {{ include "replan.name" . }}
  labels: {{- include "replan.labels" . | nindent 4 }}
spec:
  maxUnavailable: {{ .Values.disruptionBudget.maxUnavailable }}
  # Without the database no replica is ready, which must not stop a node's drain.
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels: {{- include "replan.selector" . | nindent 6 }}
{{- end }}
