apiVersion: v1
kind: Service
metadata:
  name: {{ include "replan.name" . }}
  labels: {{- include "replan.labels" . | nindent 4 }}
  {{- with .Values.service.annotations }}
  annotations: {{- toYaml . | nindent 4 }}
  {{- end }}
spec:
  type: {{ .Values.service.type }}
  selector: {{- include "replan.selector" . | nindent 4 }}
  ports:
    - name: grpc
      port: {{ .Values.service.port }}
      targetPort: grpc
      appProtocol: {{ .Values.tls.enabled | ternary "tls" "grpc" }}
---
apiVersion: v1
kind: Service
metadata:
  name: {{ include "replan.name" . }}-http
  labels: {{- include "replan.labels" . | nindent 4 }}
spec:
  clusterIP: None
  # A replica that is not ready is the one whose metrics matter most.
  publishNotReadyAddresses: true
  selector: {{- include "replan.selector" . | nindent 4 }}
  ports:
    - {name: http, port: 9464, targetPort: http}
