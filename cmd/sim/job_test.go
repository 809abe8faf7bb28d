package main

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

type pod struct {
	Metadata struct {
		Name                string
		Labels, Annotations map[string]string
	}
	Spec struct {
		Containers []struct {
			Command []string
			Env     []struct {
				Name, Value string
				ValueFrom   *struct{ FieldRef struct{ FieldPath string } }
			}
			VolumeMounts []struct{ Name, MountPath string }
		}
	}
}

// runHere does a kubelet's part: it resolves the pod's environment and runs its
// command, with local folders in place of its volumes.
func (p *pod) runHere(t *testing.T, bin string, volumes map[string]string) {
	container := p.Spec.Containers[0]
	args := container.Command
	for _, mount := range container.VolumeMounts {
		require.Contains(t, volumes, mount.Name)
		for i := range args {
			args[i] = strings.ReplaceAll(args[i], mount.MountPath, volumes[mount.Name])
		}
	}
	cmd := exec.Command(args[0], args[1:]...)
	cmd.Env = []string{"PATH=" + bin + string(os.PathListSeparator) + os.Getenv("PATH"), "HOSTNAME=" + p.Metadata.Name}
	for _, env := range container.Env {
		if env.ValueFrom != nil {
			field := regexp.MustCompile(`^metadata\.(labels|annotations)\['(.*)'\]$`).FindStringSubmatch(env.ValueFrom.FieldRef.FieldPath)
			require.NotNil(t, field)
			env.Value = map[string]map[string]string{"labels": p.Metadata.Labels, "annotations": p.Metadata.Annotations}[field[1]][field[2]]
		}
		cmd.Env = append(cmd.Env, env.Name+"="+env.Value)
	}
	output(t, cmd)
}

func TestIndexedJob(t *testing.T) {
	kubeBin := os.Getenv("ROLLSIM_KUBE_BIN")
	if kubeBin == "" {
		t.Skip("set ROLLSIM_KUBE_BIN to a folder with etcd, kube-apiserver, kube-controller-manager and kubectl")
	}
	bin, volumes := t.TempDir(), map[string]string{"scenarios": t.TempDir(), "results": t.TempDir()}
	output(t, goCommand(".", nil, "build", "-o", bin, "."))
	// The failing expectation shows that a pod with a whole result succeeds all the same.
	scenario := writeFile(t, t.TempDir(), "small.toml", smallScenario+"[[variant]]\nname = 'wrong'\nexpect = { rollouts = 0 }\n")

	c := startControlPlane(t, kubeBin)
	c.kubectl("label", "namespace", "default", "pod-security.kubernetes.io/enforce=restricted")
	c.kubectl("create", "configmap", "rollsim-scenarios", "--from-file="+scenario)
	c.kubectl("apply", "--validate=strict", "-f", filepath.Join(repositoryRoot(t), "cmd/sim/deploy"))
	c.kubectl("wait", "job/rollsim", "--for=jsonpath={.status.active}=4", "--timeout=1m")

	var configMap struct{ Data map[string]string }
	require.NoError(t, json.Unmarshal([]byte(c.kubectl("get", "configmap/rollsim-scenarios", "-o=json")), &configMap))
	for name, text := range configMap.Data {
		writeFile(t, volumes["scenarios"], name, text)
	}
	var pods struct{ Items []pod }
	require.NoError(t, json.Unmarshal([]byte(c.kubectl("get", "pods", "-l=job-name=rollsim", "-o=json")), &pods))
	require.Len(t, pods.Items, 4)
	for _, p := range pods.Items {
		p.runHere(t, bin, volumes)
		c.kubectl("patch", "pod", p.Metadata.Name, "--subresource=status", "--type=merge", `-p={"status":{"phase":"Succeeded"}}`)
	}
	c.kubectl("wait", "job/rollsim", "--for=condition=Complete", "--timeout=1m")

	failing := func(args ...string) string {
		cmd := exec.Command(filepath.Join(bin, "sim"), args...)
		out, _ := cmd.Output()
		require.Equal(t, 1, cmd.ProcessState.ExitCode(), args)
		require.Contains(t, string(out), `{"seed":1000,`)
		return string(out)
	}
	assert.True(t, failing("merge", volumes["results"]) == failing("run", scenario, "--seeds=1000", "--format=json"), "the merged result differs")
}
