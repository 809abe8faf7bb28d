package explain

import (
	"encoding/binary"
	"fmt"
	"os"

	"github.com/rollsim/rollsim/sim/kube"
)

const (
	pageSteps   = 256     // a page is what is read back at once
	cachedPages = 64      // enough for a step and its recent causes
	spoolMemory = 2 << 20 // bytes of steps that wait in memory; a small run never has more
)

// A spool holds the steps of a run in a temporary file, so that memory need not grow with the run's length.
type spool struct {
	index
	codec
	end   kube.StepID
	pages []page

	room     int   // how many bytes may wait
	waiting  int   // how many do
	unsaved  []int // the pages that have them
	record   []byte
	file     *os.File // nil until the first steps are saved
	fileSize int64
	// err is the first failure. After it steps are lost, or read as zero.
	err error

	cache [cachedPages]loadedPage
}

// A page holds the records of consecutive steps, in the order in which they came.
// Each is its place in the page, its length and its bytes.
type page struct {
	saved   []extent
	waiting []byte
}

type extent struct {
	offset int64
	size   int
}

type loadedPage struct {
	number  int
	records *[pageSteps]string // nil until a page is loaded
}

func newSpool(room int) *spool { return &spool{codec: newCodec(), end: 1, room: room} }

// add takes a step. All must be added before any is read.
func (s *spool) add(id kube.StepID, step *kube.Step) {
	s.note(id, step)
	s.end = max(s.end, id+1)
	number := int(id / pageSteps)
	for len(s.pages) <= number {
		s.pages = append(s.pages, page{})
	}
	p := &s.pages[number]
	if p.waiting == nil {
		s.unsaved = append(s.unsaved, number)
	}
	s.record = s.encode(s.record[:0], id, step)
	p.waiting = append(binary.AppendUvarint(append(p.waiting, byte(id%pageSteps)), uint64(len(s.record))), s.record...)
	if s.waiting += len(s.record); s.waiting > s.room {
		s.save()
	}
}

func (s *spool) save() {
	if s.file == nil && s.err == nil {
		if s.file, s.err = os.CreateTemp("", "rollsim-trace-"); s.err == nil {
			_ = os.Remove(s.file.Name()) // now, where the system allows it, so that nothing is left after a kill
		}
	}
	for _, number := range s.unsaved {
		p := &s.pages[number]
		if s.err == nil {
			_, s.err = s.file.Write(p.waiting)
		}
		p.saved = append(p.saved, extent{s.fileSize, len(p.waiting)})
		s.fileSize += int64(len(p.waiting))
		p.waiting = nil
	}
	s.unsaved, s.waiting = s.unsaved[:0], 0
}

// failure returns nil if every step so far was stored and read back.
func (s *spool) failure() error {
	if s.err == nil {
		return nil
	}
	return fmt.Errorf("the trace of so large a run needs a temporary file, in the folder that TMPDIR names: %w", s.err)
}

func (s *spool) close() {
	if s.file != nil {
		_ = s.file.Close() // nothing in it is needed any more
		_ = os.Remove(s.file.Name())
	}
}

func (s *spool) End() kube.StepID { return s.end }

// At returns a step whose Name, Detail and Remark keep its whole page in memory.
func (s *spool) At(id kube.StepID) kube.Step {
	step, _ := s.decode(s.recordOf(id), id)
	return step
}

func (s *spool) Reads(id kube.StepID) []kube.Read {
	step, rest := s.decode(s.recordOf(id), id)
	return s.decodeReads(rest, id, step.Name)
}

func (s *spool) recordOf(id kube.StepID) string {
	number := int(id / pageSteps)
	if id == 0 {
		return ""
	}
	loaded := &s.cache[number%cachedPages]
	if loaded.records == nil || loaded.number != number {
		*loaded = loadedPage{number, s.load(&s.pages[number])}
	}
	return loaded.records[id%pageSteps]
}

func (s *spool) load(p *page) *[pageSteps]string {
	records, data := new([pageSteps]string), s.record[:0]
	for _, e := range p.saved {
		if data = append(data, make([]byte, e.size)...); s.err == nil {
			_, s.err = s.file.ReadAt(data[len(data)-e.size:], e.offset)
		}
	}
	if s.err != nil {
		return records
	}
	s.record = append(data, p.waiting...)
	for r := reader(s.record); r != ""; {
		place := r[0]
		r = r[1:]
		records[place] = r.text()
	}
	return records
}
