apiVersion: 1
providers:
  - name: Replan
    type: file
    options:
      path: /etc/dashboards
