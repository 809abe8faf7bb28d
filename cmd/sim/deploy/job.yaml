# Runs the scenarios of the ConfigMap "rollsim-scenarios" in shards, one for each
# pod, and leaves their results on a volume. docs/ci.md has the commands.
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: rollsim-results
spec:
  accessModes: [ReadWriteMany]
  resources:
    requests:
      storage: 5Gi
---
apiVersion: batch/v1
kind: Job
metadata:
  name: rollsim
spec:
  completionMode: Indexed
  completions: 4 # keep SHARDS equal to it
  parallelism: 4
  backoffLimitPerIndex: 3
  maxFailedIndexes: 0 # the merge needs every shard
  activeDeadlineSeconds: 7200 # so that it fails if its image or volume never comes
  podFailurePolicy:
    rules: # the first that matches applies
      - action: Ignore # an evicted or preempted pod runs again, whatever its exit status
        onPodConditions: [{ type: DisruptionTarget }]
      - action: FailJob # bad input or a panic, which would only happen again
        onExitCodes: { containerName: sim, operator: In, values: [2] }
  template:
    spec:
      restartPolicy: Never
      automountServiceAccountToken: false
      securityContext:
        runAsNonRoot: true
        fsGroup: 65532 # remove this on OpenShift, which assigns a group
        seccompProfile: { type: RuntimeDefault }
      containers:
        - name: sim
          image: rollsim # the image that you built and pushed
          imagePullPolicy: IfNotPresent
          env:
            - { name: SHARDS, value: "4" }
            - { name: SEEDS, value: "1000" }
          command:
            - sh
            - -c
            - |
              # Process 1 ignores SIGTERM unless it has a trap, and would hold up a drain.
              trap 'kill $!; exit 143' TERM
              result="/results/shard-$JOB_COMPLETION_INDEX.json"
              sim run /scenarios --seeds "$SEEDS" --shard "$JOB_COMPLETION_INDEX/$SHARDS" --format json > "$result.$HOSTNAME" &
              wait $!
              status=$?
              # Status 1 is a whole result with a failed expectation, which "sim merge" reports.
              [ "$status" -le 1 ] || exit "$status"
              mv "$result.$HOSTNAME" "$result" || exit 3
          resources:
            requests: { cpu: "2", memory: 1Gi }
            limits: { cpu: "2" } # sim runs as many seeds at once as this allows
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: { drop: [ALL] }
          volumeMounts:
            - { name: scenarios, mountPath: /scenarios, readOnly: true }
            - { name: results, mountPath: /results }
      volumes:
        - name: scenarios
          configMap: { name: rollsim-scenarios }
        - name: results
          persistentVolumeClaim: { claimName: rollsim-results }
