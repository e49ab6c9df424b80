apiVersion: v2
name: replan
description: Keeps the routes of a robot fleet up to date
type: application
version: 0.1.0
appVersion: "0.1.0"
# gRPC probes are stable from 1.27.
kubeVersion: ">=1.27.0-0"
