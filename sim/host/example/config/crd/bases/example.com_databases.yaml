apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: databases.example.com
spec:
  group: example.com
  names:
    kind: Database
    listKind: DatabaseList
    plural: databases
    singular: database
  scope: Namespaced
  versions:
    - name: v1
      served: true
      storage: true
      subresources:
        status: {}
      schema:
        openAPIV3Schema:
          type: object
          required: [spec]
          properties:
            apiVersion: { type: string }
            kind: { type: string }
            metadata: { type: object }
            spec:
              type: object
              required: [clientNamespace]
              properties:
                version: { type: integer, format: int32, default: 1, minimum: 1 }
                clientNamespace: { type: string, minLength: 1 }
            status:
              type: object
              properties:
                observedGeneration: { type: integer, format: int64 }
