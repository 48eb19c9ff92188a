apiVersion: v1
kind: Service
metadata:
  name: freshet
spec:
  clusterIP: None
  # Workers need each other's names before any of them can work.
  publishNotReadyAddresses: true
  selector: {app: freshet}
  ports:
    - {name: links, port: 7400}
---
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: freshet
spec:
  serviceName: freshet
  replicas: 3  # as many as --workers lists
  podManagementPolicy: Parallel
  # Workers whose topologies differ refuse each other, so all pods are replaced together.
  updateStrategy: {type: OnDelete}
  selector:
    matchLabels: {app: freshet}
  template:
    metadata:
      labels: {app: freshet}
    spec:
      # Longer than the 30 s that a worker takes at most to finish what it has read.
      terminationGracePeriodSeconds: 45
      automountServiceAccountToken: false
      securityContext:
        runAsNonRoot: true
        fsGroup: 10001
        seccompProfile: {type: RuntimeDefault}
      topologySpreadConstraints:
        - maxSkew: 1
          topologyKey: kubernetes.io/hostname
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels: {app: freshet}
      containers:
        - name: worker
          image: registry.example.com/freshet:0.1.0
          args:
            - run
            - /etc/freshet/pipeline.yaml
            - --workers=freshet-0.freshet:7400,freshet-1.freshet:7400,freshet-2.freshet:7400
            - --worker=$(WORKER)
            - --cluster-key-file=/run/freshet/cluster.key
            - --state-dir=/var/lib/freshet/state
            - --status=0.0.0.0:9600
            - --status-token-file=/run/freshet/status.token
          env:
            - name: WORKER
              valueFrom:
                fieldRef:
                  fieldPath: metadata.labels['apps.kubernetes.io/pod-index']
            - {name: ES_URL, value: "https://search:9200"}
            - {name: INPUT, value: /var/lib/freshet/incoming/*.ndjson}
          ports:
            - {name: links, containerPort: 7400}
            - {name: status, containerPort: 9600}
          livenessProbe:
            httpGet: {path: /healthz, port: status}
          resources:
            requests: {cpu: "1", memory: 256Mi}
            limits: {memory: 1Gi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: data, mountPath: /var/lib/freshet}
            - {name: pipeline, mountPath: /etc/freshet, readOnly: true}
            - {name: key, mountPath: /run/freshet, readOnly: true}
      volumes:
        - name: pipeline
          configMap: {name: freshet-pipeline}
        - name: key
          secret: {secretName: freshet-key, defaultMode: 288}  # 0440
  volumeClaimTemplates:
    - metadata:
        name: data
      spec:
        accessModes: [ReadWriteOnce]
        resources:
          requests: {storage: 10Gi}
