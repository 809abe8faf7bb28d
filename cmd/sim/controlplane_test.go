package main

import (
	"crypto/rand"
	"crypto/rsa"
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

// A controlPlane is etcd, an API server and the Job controller, on loopback.
// Its programs get an environment of their own, so that none can find a real cluster.
type controlPlane struct {
	t        *testing.T
	bin, dir string
}

func startControlPlane(t *testing.T, bin string) *controlPlane {
	c := &controlPlane{t, bin, t.TempDir()}
	ports := freePorts(t, 3)
	etcd, peer, token := "http://127.0.0.1:"+ports[0], "http://127.0.0.1:"+ports[1], rand.Text()

	key, err := rsa.GenerateKey(rand.Reader, 2048)
	require.NoError(t, err)
	writeFile(t, c.dir, "accounts.key", string(pem.EncodeToMemory(&pem.Block{Type: "RSA PRIVATE KEY", Bytes: x509.MarshalPKCS1PrivateKey(key)})))
	writeFile(t, c.dir, "tokens.csv", token+",test,test,system:masters\n")
	writeFile(t, c.dir, "kubeconfig", fmt.Sprintf(`apiVersion: v1
kind: Config
clusters: [{name: test, cluster: {server: "https://127.0.0.1:%s", certificate-authority: certs/apiserver.crt}}]
users: [{name: test, user: {token: %s}}]
contexts: [{name: test, context: {cluster: test, user: test}}]
current-context: test
`, ports[2], token))

	c.start("etcd", "--data-dir=etcd", "--unsafe-no-fsync", "--listen-client-urls="+etcd, "--advertise-client-urls="+etcd,
		"--listen-peer-urls="+peer, "--initial-advertise-peer-urls="+peer, "--initial-cluster=default="+peer)
	c.start("kube-apiserver", "--etcd-servers="+etcd, "--bind-address=127.0.0.1", "--advertise-address=127.0.0.1",
		"--secure-port="+ports[2], "--endpoint-reconciler-type=none", "--cert-dir=certs", "--token-auth-file=tokens.csv",
		"--authorization-mode=RBAC", "--service-cluster-ip-range=10.0.0.0/24", "--service-account-issuer=https://127.0.0.1",
		"--service-account-key-file=accounts.key", "--service-account-signing-key-file=accounts.key")
	c.await("get", "--raw=/readyz")
	c.start("kube-controller-manager", "--kubeconfig=kubeconfig", "--secure-port=0", "--leader-elect=false", "--controllers=job,serviceaccount")
	c.await("get", "serviceaccount/default")
	return c
}

func freePorts(t *testing.T, n int) (ports []string) {
	for range n {
		listener, err := net.Listen("tcp", "127.0.0.1:0")
		require.NoError(t, err)
		defer listener.Close() // held until all are chosen, so that they differ
		ports = append(ports, strconv.Itoa(listener.Addr().(*net.TCPAddr).Port))
	}
	return ports
}

func (c *controlPlane) command(program string, args ...string) *exec.Cmd {
	cmd := exec.Command(filepath.Join(c.bin, program), args...)
	cmd.Dir, cmd.Env = c.dir, c.environment()
	return cmd
}

func (c *controlPlane) environment() []string {
	return []string{"HOME=" + c.dir, "KUBECONFIG=" + filepath.Join(c.dir, "kubeconfig")}
}

func (c *controlPlane) start(program string, args ...string) {
	log, err := os.Create(filepath.Join(c.dir, program+".log"))
	require.NoError(c.t, err)
	cmd := c.command(program, args...)
	cmd.Stdout, cmd.Stderr = log, log
	require.NoError(c.t, cmd.Start())
	c.t.Cleanup(func() {
		_, _, _ = cmd.Process.Kill(), cmd.Wait(), log.Close()
		if text, _ := os.ReadFile(log.Name()); c.t.Failed() {
			c.t.Logf("%s ended with:\n%s", program, text[max(0, len(text)-2000):])
		}
	})
}

func (c *controlPlane) kubectl(args ...string) string {
	return output(c.t, c.command("kubectl", args...))
}

// await repeats a kubectl command until it succeeds.
func (c *controlPlane) await(args ...string) {
	require.Eventually(c.t, func() bool { return c.command("kubectl", args...).Run() == nil }, 2*time.Minute, 500*time.Millisecond, "kubectl %s", args)
}
