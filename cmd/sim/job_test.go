package main

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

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

// command resolves the pod's environment, and puts local folders in place of its volumes.
func (p *pod) command(t *testing.T, bin string, volumes map[string]string) *exec.Cmd {
	container := p.Spec.Containers[0]
	args := slices.Clone(container.Command)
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
	return cmd
}

// documented returns the block of docs/ci.md that starts with the given words, as a script that stops at an error.
func (c *controlPlane) documented(start string) *exec.Cmd {
	block := regexp.MustCompile("(?s)```sh\n(" + regexp.QuoteMeta(start) + ".*?)```").FindStringSubmatch(readFile(c.t, repositoryRoot(c.t), "docs/ci.md"))
	require.NotNil(c.t, block, start)
	cmd := exec.CommandContext(c.t.Context(), "sh", "-ec", block[1])
	cmd.Dir, cmd.Env = c.dir, append(c.environment(), "PATH="+c.bin+string(os.PathListSeparator)+os.Getenv("PATH"))
	return cmd
}

// A job is one run of the documented commands, in which the test does the kubelet's part.
type job struct {
	*controlPlane
	simBin  string
	volumes map[string]string
	waiting *exec.Cmd
	printed strings.Builder
}

func startJob(t *testing.T, kubeBin, simBin, scenario string) *job {
	j := &job{controlPlane: startControlPlane(t, kubeBin), simBin: simBin}
	j.volumes = map[string]string{"scenarios": t.TempDir(), "results": t.TempDir()}
	j.kubectl("label", "namespace", "default", "pod-security.kubernetes.io/enforce=restricted")
	writeFile(t, j.dir, "my-scenarios/small.toml", scenario)
	require.NoError(t, os.CopyFS(filepath.Join(j.dir, "cmd/sim/deploy"), os.DirFS("deploy")))

	j.waiting = j.documented("kubectl create configmap")
	j.waiting.Stdout, j.waiting.Stderr = &j.printed, &j.printed
	require.NoError(t, j.waiting.Start())
	j.await("wait", "job/rollsim", "--for=jsonpath={.status.active}=4", "--timeout=0")

	var configMap struct{ Data map[string]string }
	require.NoError(t, json.Unmarshal([]byte(j.kubectl("get", "configmap/rollsim-scenarios", "-o=json")), &configMap))
	for name, text := range configMap.Data {
		writeFile(t, j.volumes["scenarios"], name, text)
	}
	return j
}

// pendingPods waits until there are n.
func (j *job) pendingPods(n int) []pod {
	var pods struct{ Items []pod }
	require.Eventually(j.t, func() bool {
		out, _ := j.command("kubectl", "get", "pods", "-l=job-name=rollsim", "--field-selector=status.phase=Pending", "-o=json").Output()
		pods.Items = nil
		return json.Unmarshal(out, &pods) == nil && len(pods.Items) == n
	}, 2*time.Minute, time.Second)
	return pods.Items
}

// run runs a pod to its end, and returns its exit status.
func (j *job) run(p *pod) int {
	cmd := p.command(j.t, j.simBin, j.volumes)
	out, err := cmd.CombinedOutput()
	j.t.Logf("%s: %v %s", p.Metadata.Name, err, out)
	j.report(p, cmd.ProcessState.ExitCode())
	return cmd.ProcessState.ExitCode()
}

// terminate starts a pod on endless work, sends it SIGTERM, and returns its exit status.
func (j *job) terminate(p *pod) int {
	cmd := p.command(j.t, j.simBin, j.volumes)
	cmd.Env = append(cmd.Env, "SEEDS=1000000")
	require.NoError(j.t, cmd.Start())
	require.Eventually(j.t, func() bool {
		begun, _ := os.ReadDir(j.volumes["results"])
		return len(begun) > 0
	}, time.Minute, time.Second)
	require.NoError(j.t, cmd.Process.Signal(syscall.SIGTERM))
	require.Error(j.t, cmd.Wait())
	return cmd.ProcessState.ExitCode()
}

func (j *job) report(p *pod, exitCode int) {
	phase := "Succeeded"
	if exitCode != 0 {
		phase = "Failed"
	}
	j.kubectl("patch", "pod", p.Metadata.Name, "--subresource=status", "--type=merge", fmt.Sprintf(
		`-p={"status":{"phase":%q,"containerStatuses":[{"name":"sim","state":{"terminated":{"exitCode":%d}}}]}}`, phase, exitCode))
}

func (j *job) evict(p *pod) {
	body := writeFile(j.t, j.dir, "eviction.json", fmt.Sprintf(`{"apiVersion":"policy/v1","kind":"Eviction","metadata":{"name":%q}}`, p.Metadata.Name))
	j.kubectl("create", "--raw=/api/v1/namespaces/default/pods/"+p.Metadata.Name+"/eviction", "-f", body)
}

// requireEnd checks how the documented wait ends, and then cleans up as documented.
func (j *job) requireEnd(condition string, status int) {
	timeout := time.AfterFunc(2*time.Minute, func() { _ = j.waiting.Process.Kill() })
	defer timeout.Stop()
	_ = j.waiting.Wait()
	require.Regexp(j.t, "\n"+condition+"\n$", j.printed.String())
	require.Equal(j.t, status, j.waiting.ProcessState.ExitCode())

	// No controller here would take this finalizer off.
	j.kubectl("patch", "pvc/rollsim-results", "--type=merge", `-p={"metadata":{"finalizers":null}}`)
	output(j.t, j.documented("kubectl delete"))
	assert.Empty(j.t, j.kubectl("get", "jobs,pvc,configmaps", "-o=name"))
}

func TestIndexedJob(t *testing.T) {
	kubeBin := os.Getenv("ROLLSIM_KUBE_BIN")
	if kubeBin == "" {
		t.Skip("set ROLLSIM_KUBE_BIN to a folder with etcd, kube-apiserver, kube-controller-manager and kubectl")
	}
	simBin := t.TempDir()
	output(t, goCommand(".", nil, "build", "-o", simBin, "."))

	t.Run("evictions and a failed expectation leave a whole result", func(t *testing.T) {
		j := startJob(t, kubeBin, simBin, smallScenario+"[[variant]]\nname = 'wrong'\nexpect = { rollouts = 0 }\n")
		pods := j.pendingPods(4)
		j.evict(&pods[0])
		require.Equal(t, 143, j.terminate(&pods[0]))
		j.report(&pods[0], 143)
		j.evict(&pods[1])
		j.report(&pods[1], 2) // which fails the Job, unless the rule for evictions comes first

		for _, p := range j.pendingPods(4) {
			require.Zero(t, j.run(&p))
		}
		assert.Empty(t, j.kubectl("get", "job/rollsim", "-o=jsonpath={.status.failed}"), "an eviction used up a retry")
		j.kubectl("apply", "--validate=strict", "-f", "cmd/sim/deploy")
		j.requireEnd("Complete", 0)

		failing := func(args ...string) string {
			cmd := exec.Command(filepath.Join(simBin, "sim"), args...)
			out, _ := cmd.Output()
			require.Equal(t, 1, cmd.ProcessState.ExitCode(), args)
			require.Contains(t, string(out), `{"seed":1000,`)
			return string(out)
		}
		unsharded := failing("run", j.volumes["scenarios"], "--seeds=1000", "--format=json")
		assert.True(t, failing("merge", j.volumes["results"]) == unsharded, "the merged result differs")
	})

	t.Run("bad input fails the Job and ends the wait", func(t *testing.T) {
		j := startJob(t, kubeBin, simBin, "no scenario")
		pods := j.pendingPods(4)
		require.Equal(t, 2, j.run(&pods[0]))
		j.requireEnd("Failed", 1)
	})
}
