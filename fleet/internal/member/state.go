package member

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"github.com/taglift/taglift/fleet/internal/hub"
	"github.com/taglift/taglift/internal/textfile"
)

const (
	stateFormat = 1
	// maxInterruptions lets a release outlast one power cut, but not crash the
	// gateway again and again.
	maxInterruptions = 2
)

// state is what a box remembers of its fleet. It is saved in one step with the
// files that it describes, so a power cut never parts them.
type state struct {
	Format int    `json:"format"`
	Fleet  string `json:"fleet,omitempty"`
	// Seen is the highest version with a good signature. A lower one is a replay.
	Seen uint64 `json:"seen,omitempty"`
	// Running is the last release to pass its trial.
	Running installed `json:"running,omitzero"`
	Trial   *trial    `json:"trial,omitempty"`
	// Strays are those of the last trial, until it has passed or they are cleared away.
	Strays trialSinks `json:"strays,omitempty"`
	// Failed is set if Seen is not to be tried again.
	Failed hub.Offer `json:"failed,omitzero"`
	// Interruptions counts the trials of Seen during which the gateway stopped.
	Interruptions int `json:"interruptions,omitempty"`
}

// installed is a release as it was written.
type installed struct {
	Version uint64 `json:"version"`
	// Files has the digest of each, by its name.
	Files map[string]string `json:"files"`
}

// trial is a release that is on disk and may yet be taken back.
type trial struct {
	installed
	// Touched says of each file that it wrote or removed whether there was one before.
	Touched map[string]bool `json:"touched"`
}

func (d disk) statePath() string { return d.own("state.json") }

// previous is where a file waits that the last trial replaced.
func (d disk) previous(name string) string { return d.own("previous", name) }

func (d disk) loadState() (s state, err error) {
	if err := textfile.Finish(d.main); err != nil {
		return s, err
	}
	data, err := os.ReadFile(d.statePath())
	if errors.Is(err, fs.ErrNotExist) {
		return s, nil
	}
	if err == nil && (json.Unmarshal(data, &s) != nil || s.Format != stateFormat) {
		return state{}, fmt.Errorf("%s is damaged or of a later format", d.statePath())
	}
	return s, err
}

// save writes the state and some files, by their paths, all or nothing.
func (d disk) save(s state, files map[string][]byte) error {
	s.Format = stateFormat
	all := map[string][]byte{}
	maps.Copy(all, files)
	all[d.statePath()], _ = json.Marshal(s) // It is only text and numbers.
	return textfile.Replace(d.main, all, func(path string) fs.FileMode {
		if within(d.own(), path) {
			return 0o600 // What was edited on the box may hold secrets.
		}
		return 0o640
	})
}

// install writes a release's files, keeps what they replace, and puts it on trial.
func (d disk) install(s state, version uint64, files map[string][]byte) (state, error) {
	s.Trial = &trial{installed{version, map[string]string{}}, map[string]bool{}}
	for name, data := range files {
		s.Trial.Files[name] = digest(name, data)
	}
	writes := map[string][]byte{}
	for _, name := range union(files, s.Running.Files) {
		old, err := readFile(d.path(name))
		if err != nil {
			return s, err
		}
		if data := files[name]; (old == nil) != (data == nil) || !slices.Equal(old, data) {
			writes[d.path(name)] = data
			if s.Trial.Touched[name] = old != nil; old != nil {
				writes[d.previous(name)] = old
			}
		}
	}
	if len(writes) > 0 {
		if err := os.RemoveAll(d.previous("")); err != nil {
			return s, err
		}
	}
	return s, d.save(s, writes)
}

// rollBack ends the trial, and puts back what it replaced. A file that was edited
// meanwhile is set aside, and the reason for a failure says so.
func (d disk) rollBack(s state) (state, error) {
	writes := map[string][]byte{}
	for _, name := range slices.Sorted(maps.Keys(s.Trial.Touched)) {
		var old []byte
		now, err := readFile(d.path(name))
		if err == nil && s.Trial.Touched[name] {
			old, err = os.ReadFile(d.previous(name))
		}
		if err != nil {
			return s, err
		}
		if writes[d.path(name)] = old; now != nil && digest(name, now) != s.Trial.Files[name] {
			aside := d.own("edited", name)
			if writes[aside] = now; s.Failed.Reason != "" {
				s.Failed.Reason += "; an edit made during the trial is kept as " + filepath.ToSlash(aside)
			}
		}
	}
	s.Trial = nil
	return s, d.save(s, writes)
}

// Interrupted reports whether the state beside a configuration has a release on trial.
func Interrupted(configPath string) bool {
	s, _ := disk{configPath}.loadState() // The running member reports an error.
	return s.Trial != nil
}

// Recover takes back a release that was on trial when the gateway stopped.
func Recover(configPath string) error {
	d := disk{configPath}
	s, err := d.loadState()
	if s.Trial == nil {
		return err
	}
	if s.Interruptions++; s.Interruptions >= maxInterruptions {
		s.Failed = hub.Offer{Version: s.Trial.Version, State: hub.RolledBack, Reason: "the gateway stopped twice during its trial"}
	}
	_, err = d.rollBack(s)
	return err
}
