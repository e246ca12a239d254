package feeds

import (
	"bufio"
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/taglift/taglift/message"
	"github.com/taglift/taglift/web/internal/api"
)

const (
	// heartbeat keeps proxies from closing a quiet stream, and finds dead clients.
	heartbeat = 15 * time.Second
	// patience drops a client that has stopped reading.
	patience = 30 * time.Second

	earliest = "earliest"
	latest   = "latest"
)

type following struct {
	Stream string `path:"stream" json:"-"`
	// Format is any of a sink's but jelly. The default is jsonld.
	Format string `query:"format" json:"-"`
	// From is latest, earliest, a time of receipt, or the ID of the last message
	// that the client has. The header Last-Event-ID overrules it.
	From      string `query:"from" json:"-"`
	Envelope  bool   `query:"envelope" json:"-"`
	Skolemize bool   `query:"skolemize" json:"-"`
}

// gap is the data of the event that says what a client will never get.
type gap struct {
	Dropped uint64 `json:"dropped,omitempty"`
	Damaged uint64 `json:"damaged,omitempty"`
	// Unknown is the client's last ID, if the store never held it.
	Unknown string `json:"unknown,omitempty"`
}

func (s service) events(r *api.Request, in following) error {
	f, err := s.open(r, in.Stream)
	if err != nil {
		return err
	}
	var format message.Format
	switch err := format.UnmarshalText([]byte(cmp.Or(in.Format, "jsonld"))); {
	case err != nil:
		return api.Errorf(http.StatusBadRequest, "%v", err)
	case format == message.Jelly:
		return api.Errorf(http.StatusBadRequest, "events are text, and jelly is not")
	case in.Envelope && !format.HasGraphs():
		return errNoGraphs(format)
	}
	from := cmp.Or(r.Header.Get("Last-Event-ID"), in.From, latest)
	offset, known, err := f.find(from, s.gateway.Plan().Config.Site.ID)
	if err != nil {
		return err
	}
	r.Reply.Header().Set("Content-Type", api.EventStream)
	r.Reply.Header().Set("Link", fmt.Sprintf(`<%s>; rel="describedby"`, f.url("profile")))
	out := &sender{
		Writer: bufio.NewWriter(paced{r.Reply}), renderer: message.NewRenderer(format),
		wrapping: message.Wrapping{Skolemize: in.Skolemize, Envelope: in.Envelope}, described: map[string][16]byte{},
	}
	// A client that is cut off before its first message must not start at the latest again.
	if before := f.at(offset - 1); from == latest && before != nil {
		fmt.Fprintf(out, "id: %s\n", before.ID)
	} else if from == latest && offset == f.First() {
		fmt.Fprintf(out, "id: %s\n", earliest)
	}
	if fmt.Fprint(out, "retry: 2000\n\n"); !known {
		out.note("gap", "", gap{Unknown: from})
	}
	return f.follow(r, out, offset)
}

// find returns the offset to start at. If from is an ID that the store never held,
// as after a restore, that is the earliest: to repeat is better than to skip.
func (f feed) find(from, site string) (offset uint64, known bool, err error) {
	first := f.First()
	end, _ := f.End()
	if at, err := time.Parse(time.RFC3339, from); err == nil {
		offset, err = f.OffsetAt(at)
		return offset, true, err
	} else if from == earliest {
		return first, true, nil
	} else if from == latest {
		return end, true, nil
	}
	place, isOurs := strings.CutPrefix(from, message.Namespace+"msg:"+site+":"+f.Name()+":")
	_, number, _ := strings.Cut(place, ":")
	if offset, err = strconv.ParseUint(number, 10, 64); err != nil || !isOurs {
		return 0, false, api.Errorf(http.StatusBadRequest, "%.200q is not earliest, latest, a time such as 2026-01-01T00:00:00Z, or the ID of a message of this stream", from)
	}
	if m := f.at(offset); offset >= end || m != nil && m.ID.String() != from {
		return first, false, nil
	}
	return offset + 1, true, nil
}

// follow sends messages until the client leaves or loses its login.
func (f feed) follow(r *api.Request, out *sender, offset uint64) error {
	reader, ticker := f.Read(offset), time.NewTicker(heartbeat)
	defer reader.Close()
	defer ticker.Stop()
	for r.Context().Err() == nil {
		_, grown := f.End()
		batch, err := reader.Next()
		if err != nil {
			return err
		}
		if batch.Dropped+batch.Damaged > 0 {
			out.note("gap", "", gap{Dropped: batch.Dropped, Damaged: batch.Damaged})
		}
		for i := range batch.Messages {
			out.send(&batch.Messages[i])
		}
		if out.Flush() != nil {
			return nil // The client has gone.
		} else if !batch.IsEmpty() {
			continue
		}
		reader.Close() // A file that stays open keeps its room after it is deleted.
		select {
		case <-grown:
		case <-ticker.C:
			fmt.Fprint(out, ":\n\n")
		case <-r.Context().Done():
		}
	}
	return nil
}

// paced sends each write at once, and fails one that takes too long.
type paced struct{ http.ResponseWriter }

func (p paced) Write(b []byte) (int, error) {
	control := http.NewResponseController(p.ResponseWriter)
	_ = control.SetWriteDeadline(time.Now().Add(patience)) // Not every writer has one.
	defer control.SetWriteDeadline(time.Time{})            //nolint:errcheck // As above.
	n, err := p.ResponseWriter.Write(b)
	if err == nil {
		err = control.Flush()
	}
	return n, err
}

// sender writes events. A failure shows at the next Flush.
type sender struct {
	*bufio.Writer
	renderer  *message.Renderer
	wrapping  message.Wrapping
	described map[string][16]byte // the key of each tag's last context
	text      []byte
}

// send puts the context of a message's new tags ahead of it.
func (s *sender) send(m *message.Message) {
	var changed []*message.Series
	for _, r := range m.Readings {
		if key := r.Series.Key(); s.described[r.Series.Name] != key {
			s.described[r.Series.Name], changed = key, append(changed, r.Series)
		}
	}
	if changed != nil {
		if context := message.Context(changed...); len(context.Quads) > 0 {
			s.render("context", "", &context)
		}
	}
	s.render("message", m.ID.String(), m)
}

func (s *sender) render(kind, id string, m *message.Message) {
	var err error
	if s.text, err = s.renderer.AppendDocument(s.text[:0], s.wrapping.Apply(m)); err != nil {
		s.note("refused", id, api.Failure{Error: err.Error()})
	} else {
		s.event(kind, id, s.text)
	}
}

func (s *sender) note(kind, id string, data any) {
	text, _ := json.Marshal(data) // It has only numbers and text.
	s.event(kind, id, text)
}

// event relies on every format escaping a carriage return.
func (s *sender) event(kind, id string, data []byte) {
	if fmt.Fprintf(s, "event: %s\n", kind); id != "" {
		fmt.Fprintf(s, "id: %s\n", id)
	}
	for line := range bytes.SplitSeq(bytes.TrimSuffix(data, []byte("\n")), []byte("\n")) {
		fmt.Fprintf(s, "data: %s\n", line)
	}
	fmt.Fprint(s, "\n")
}
