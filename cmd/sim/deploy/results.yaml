# Holds the Job's volume for an hour, so that its results can be merged and fetched:
#   kubectl exec rollsim-results -- sim merge /results > result.json
apiVersion: v1
kind: Pod
metadata:
  name: rollsim-results
spec:
  restartPolicy: Never
  automountServiceAccountToken: false
  terminationGracePeriodSeconds: 1
  securityContext:
    runAsNonRoot: true
    seccompProfile: { type: RuntimeDefault }
  containers:
    - name: sim
      image: rollsim # the same image as the Job's
      imagePullPolicy: IfNotPresent
      command: [sleep, "3600"]
      securityContext:
        allowPrivilegeEscalation: false
        readOnlyRootFilesystem: true
        capabilities: { drop: [ALL] }
      volumeMounts:
        - { name: results, mountPath: /results, readOnly: true }
  volumes:
    - name: results
      persistentVolumeClaim: { claimName: rollsim-results, readOnly: true }
