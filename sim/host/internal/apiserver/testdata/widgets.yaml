apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: widgets.example.com
  labels: {example.com/contract: v1}
spec:
  group: example.com
  scope: Namespaced
  names: {kind: Widget, plural: widgets}
  versions:
    - name: v1
      served: true
      storage: true
      selectableFields: [{jsonPath: .spec.color}]
      subresources:
        status: {}
        scale: {specReplicasPath: .spec.replicas, statusReplicasPath: .status.replicas}
      schema:
        openAPIV3Schema:
          type: object
          properties:
            spec:
              type: object
              x-kubernetes-validations:
                - {rule: "!has(self.limit) || self.replicas <= self.limit", message: replicas exceed the limit}
              properties:
                value: {type: string, maxLength: 8}
                color: {type: string, enum: [red, blue]}
                replicas: {type: integer, default: 1}
                limit: {type: integer, minimum: 0}
                zone:
                  type: string
                  x-kubernetes-validations: [{rule: self == oldSelf, message: zone is immutable}]
                ports:
                  type: array
                  x-kubernetes-list-type: map
                  x-kubernetes-list-map-keys: [name]
                  items:
                    type: object
                    required: [name]
                    properties:
                      name: {type: string, pattern: "^[a-z]+$"}
                      port: {type: integer}
            status:
              type: object
              properties:
                value: {type: string}
                replicas: {type: integer}
                since: {type: string, format: date-time}
    - name: v1alpha1
      served: true
      storage: false
      subresources: {status: {}}
      schema:
        openAPIV3Schema:
          type: object
          properties:
            spec:
              type: object
              properties:
                value: {type: string}
                shade: {type: string}
