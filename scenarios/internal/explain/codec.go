package explain

import (
	"encoding/binary"
	"time"

	"github.com/rollsim/rollsim/sim/kube"
)

// A codec turns steps into bytes and back. It numbers the words of which a run has only so many,
// such as its controllers and pools. A step names others by how long before it they came.
type codec struct {
	words   []string
	numbers map[string]uint64
}

func newCodec() codec { return codec{words: []string{""}, numbers: map[string]uint64{"": 0}} }

func (c *codec) encode(out []byte, id kube.StepID, step *kube.Step) []byte {
	w := writer(out)
	w.number(uint64(step.Kind))
	w.number(uint64(step.At))
	if step.Kind == kube.StepReconcile {
		w.number(uint64(step.End - step.At))
	}
	w.step(id, step.Cause)
	w.step(id, step.Fault)
	w.flag(step.Removed)
	for _, word := range [...]string{step.Process, step.Controller, step.Scope, step.Resource, string(step.Verb)} {
		w.number(c.numberOf(word))
	}
	w.text(step.Name)
	w.text(step.Detail)
	w.text(step.Remark)
	for _, read := range step.Reads {
		w.number(c.numberOf(read.Resource))
		if w.flag(read.Name == step.Name); read.Name != step.Name {
			w.text(read.Name)
		}
		w.flag(read.Missing)
		w.step(id, read.Write)
		w.step(id, read.Missed)
		w.number(uint64(read.Stale))
	}
	return w
}

// decode returns a step without its reads, and the bytes of those. An empty record is the zero step.
func (c *codec) decode(record string, id kube.StepID) (step kube.Step, reads reader) {
	if record == "" {
		return step, ""
	}
	r := reader(record)
	step.Kind, step.At = kube.StepKind(r.number()), time.Duration(r.number())
	if step.Kind == kube.StepReconcile {
		step.End = step.At + time.Duration(r.number())
	}
	step.Cause, step.Fault, step.Removed = r.step(id), r.step(id), r.flag()
	step.Process, step.Controller, step.Scope = c.words[r.number()], c.words[r.number()], c.words[r.number()]
	step.Resource, step.Verb = c.words[r.number()], kube.Verb(c.words[r.number()])
	step.Name, step.Detail, step.Remark = r.text(), r.text(), r.text()
	return step, r
}

func (c *codec) decodeReads(r reader, id kube.StepID, stepName string) (reads []kube.Read) {
	for r != "" {
		read := kube.Read{Resource: c.words[r.number()], Name: stepName}
		if !r.flag() {
			read.Name = r.text()
		}
		read.Missing, read.Write, read.Missed, read.Stale = r.flag(), r.step(id), r.step(id), time.Duration(r.number())
		reads = append(reads, read)
	}
	return reads
}

func (c *codec) numberOf(word string) uint64 {
	number, known := c.numbers[word]
	if !known {
		number = uint64(len(c.words))
		c.words, c.numbers[word] = append(c.words, word), number
	}
	return number
}

type writer []byte

func (w *writer) number(n uint64) { *w = binary.AppendUvarint(*w, n) }

func (w *writer) flag(set bool) {
	if set {
		w.number(1)
	} else {
		w.number(0)
	}
}

func (w *writer) text(s string) {
	w.number(uint64(len(s)))
	*w = append(*w, s...)
}

// step writes zero for none. The distance wraps round for a later step, such as a write that a reconcile went on to read.
func (w *writer) step(from, to kube.StepID) {
	if to == 0 {
		w.number(0)
	} else {
		w.number(uint64(uint32(from-to)) + 1)
	}
}

// A reader is a string, so that the texts in it need no copy.
type reader string

func (r *reader) number() uint64 {
	n, size := binary.Uvarint([]byte((*r)[:min(len(*r), binary.MaxVarintLen64)]))
	*r = (*r)[size:]
	return n
}

func (r *reader) flag() bool { return r.number() != 0 }

func (r *reader) text() string {
	size := r.number()
	s := string((*r)[:size])
	*r = (*r)[size:]
	return s
}

func (r *reader) step(from kube.StepID) kube.StepID {
	if n := r.number(); n > 0 {
		return from - kube.StepID(uint32(n-1))
	}
	return 0
}
