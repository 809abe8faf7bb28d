apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
metadata:
  name: validating-webhook-configuration
webhooks:
  - name: vdatabase-v1.example.com
    admissionReviewVersions: [v1]
    clientConfig:
      service: { name: webhook-service, namespace: system, path: /validate-example-com-v1-database }
    failurePolicy: Fail
    sideEffects: None
    rules:
      - apiGroups: [example.com]
        apiVersions: [v1]
        operations: [UPDATE]
        resources: [databases]
