package access

import (
	"bytes"
	"encoding/json"
	"errors"
	"io/fs"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/taglift/taglift/internal/fsutil"
)

const (
	// Refusals have a file of their own, so that strangers cannot push out the rest.
	doneFile, refusedFile = "audit.jsonl", "audit-refused.jsonl"
	// A full file takes this suffix, in place of the one before.
	olderSuffix  = ".1"
	maxAuditSize = 1 << 20
	maxAuditText = 500
	auditHead    = `{"version":1}` + "\n"
)

// Audit records who did what.
type Audit struct {
	Dir string
	Log *slog.Logger
}

// Record appends an entry durably. What the disk will not take goes to the log.
func (a Audit) Record(e Entry) {
	e.Time = time.Now().UTC()
	for _, text := range []*string{&e.User, &e.Request, &e.Detail} {
		if len(*text) > maxAuditText {
			*text = strings.ToValidUTF8((*text)[:maxAuditText], "") + "…"
		}
	}
	line, err := json.Marshal(e)
	if err == nil {
		err = a.append(e.Refused, append(line, '\n'))
	}
	if err != nil {
		a.Log.Warn("cannot write the audit log", "error", err, "user", e.User, "action", e.Action, "status", e.Status)
	}
}

// Entry is a line of the audit log.
type Entry struct {
	Time time.Time `json:"time"`
	// User is a user, "token:" and a token's name, or empty for a stranger or a command.
	User    string `json:"user,omitempty"`
	Address string `json:"address,omitempty"`
	Action  string `json:"action"`
	// Request is the method and path, or the command.
	Request string `json:"request"`
	Detail  string `json:"detail,omitempty"`
	Status  int    `json:"status"`
	// Refused marks a failed login, or a call without the right to make it.
	Refused bool `json:"refused,omitempty"`
}

func (a Audit) append(refused bool, line []byte) error {
	folder, err := lock(a.Dir)
	if err != nil {
		return err
	}
	defer folder.Close()
	path := filepath.Join(a.Dir, doneFile)
	if refused {
		path = filepath.Join(a.Dir, refusedFile)
	}
	info, err := os.Stat(path)
	if err == nil && info.Size()+int64(len(line)) > maxAuditSize {
		if err := os.Rename(path, path+olderSuffix); err != nil {
			return err
		}
		err = fs.ErrNotExist
	}
	if errors.Is(err, fs.ErrNotExist) {
		return fsutil.WriteFile(path, append([]byte(auditHead), line...), 0o600)
	}
	if err != nil {
		return err
	}
	f, err := os.OpenFile(path, os.O_RDWR|os.O_APPEND, 0)
	if err != nil {
		return err
	}
	var last [1]byte
	if _, err := f.ReadAt(last[:], info.Size()-1); err == nil && last[0] != '\n' {
		line = append([]byte{'\n'}, line...) // The line before was torn.
	}
	_, err = f.Write(line)
	return errors.Join(err, f.Sync(), f.Close())
}

// latest returns the entries that keep accepts, newest first. Each file keeps its
// own order whatever the clock did.
func (a Audit) latest(limit int, keep func(Entry) bool) ([]Entry, error) {
	done, err := a.read(doneFile, limit, keep)
	refused, errRefused := a.read(refusedFile, limit, keep)
	entries := []Entry{}
	for len(entries) < limit && len(done)+len(refused) > 0 {
		next := &done
		if len(done) == 0 || len(refused) > 0 && refused[0].Time.After(done[0].Time) {
			next = &refused
		}
		entries, *next = append(entries, (*next)[0]), (*next)[1:]
	}
	return entries, errors.Join(err, errRefused)
}

func (a Audit) read(name string, limit int, keep func(Entry) bool) (entries []Entry, err error) {
	for _, name := range []string{name, name + olderSuffix} {
		data, err := os.ReadFile(filepath.Join(a.Dir, name))
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return nil, err
		}
		for _, line := range slices.Backward(bytes.Split(data, []byte{'\n'})) {
			var e Entry
			if json.Unmarshal(line, &e) == nil && e.Action != "" && keep(e) {
				if entries = append(entries, e); len(entries) == limit {
					return entries, nil
				}
			}
		}
	}
	return entries, nil
}
