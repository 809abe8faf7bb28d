package worker

import (
	"encoding/gob"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"strings"
)

// A child is a worker as its parent sees it.
type child struct {
	command  *exec.Cmd
	requests *gob.Encoder
	replies  *gob.Decoder
	stderr   firstBytes
}

func startChild() (*child, error) {
	if os.Getenv(marker) != "" {
		// Each worker would otherwise run the whole program again, and start workers of its own.
		return nil, errors.New("this process is itself a worker: main or TestMain must serve before all else")
	}
	program, err := os.Executable()
	if err != nil {
		return nil, err
	}
	c := &child{command: exec.Command(program)}
	c.command.Env = append(os.Environ(), marker+"=1")
	c.command.Stderr = &c.stderr
	stdin, err := c.command.StdinPipe()
	if err != nil {
		return nil, err
	}
	stdout, err := c.command.StdoutPipe()
	if err != nil {
		return nil, err
	}
	c.requests, c.replies = gob.NewEncoder(stdin), gob.NewDecoder(stdout)
	return c, c.command.Start()
}

// send fails only if the worker has gone, and then receive finds out why.
func (c *child) send(message any) { _ = c.requests.Encode(message) }

func (c *child) receive() (r reply, err error) {
	err = c.replies.Decode(&r)
	return r, err
}

// kill fails only if the worker has gone already.
func (c *child) kill() { _ = c.command.Process.Kill() }

// end kills the worker, which has nothing to save, and waits for it.
func (c *child) end() *os.ProcessState {
	c.kill()
	_ = c.command.Wait() // the state tells how it ended
	return c.command.ProcessState
}

// crash describes a worker that has ended with no reply.
func (c *child) crash() error {
	summary := fmt.Sprintf("the worker process crashed (%s)", c.command.ProcessState)
	if said := strings.TrimSpace(string(c.stderr)); said != "" {
		return fmt.Errorf("%s:\n%s", summary, said)
	}
	return errors.New(summary)
}

// firstBytes keeps the start of what is written to it, which is where a panic gives its cause.
type firstBytes []byte

func (b *firstBytes) Write(p []byte) (int, error) {
	const limit = 4 << 10
	*b = append(*b, p[:min(len(p), limit-len(*b))]...)
	return len(p), nil
}
