package member

import (
	"slices"

	"github.com/taglift/taglift/config"
	"github.com/taglift/taglift/fleet/internal/release"
	"github.com/taglift/taglift/internal/secret"
	"github.com/taglift/taglift/internal/textfile"
	"github.com/taglift/taglift/pipeline"
)

// trialSinks are the sinks whose cursors a trial may make or take over, each with
// its renamed_from, or "". Left behind, such a cursor would fill the store.
type trialSinks map[string]string

// sinksOf leaves out a sink that has a backlog from before, which is for a person to give up.
func sinksOf(files map[string][]byte, orphans []pipeline.Orphan) trialSinks {
	sinks := trialSinks{}
	all, _ := settings(files[release.Main])["sinks"].(map[string]any)
	for name, keys := range all {
		if !slices.ContainsFunc(orphans, func(o pipeline.Orphan) bool { return o.Sink == name }) {
			sinks[name], _ = secret.At(keys, "renamed_from").(string)
		}
	}
	return sinks
}

// restore runs the files on disk after a trial was taken back. A sink that the trial
// renamed gets its place back, and the backlog of one that it added is given up.
func (r *rollout) restore() {
	loader := r.loader
	text, err := textfile.Read(r.disk.main, release.MaxSize)
	for name, old := range r.state.Strays {
		if sink, _ := config.Get(text, "sinks", old); sink != nil && err == nil {
			if text, err = config.Set(text, name, "sinks", old, "renamed_from"); err == nil {
				loader.Overlay = config.Overlay{r.disk.path(release.Main): text}
			}
		}
	}
	if r.gateway.Reload(loader) != nil {
		return // It logs a refusal, which the status shows.
	}
	for name := range r.state.Strays {
		_, _ = r.gateway.Forget(name) // Most have nothing to give up.
	}
	r.state.Strays = nil
	if err := r.disk.save(r.state, nil); err != nil {
		r.log.Error("the fleet's state cannot be written", "error", err)
	}
}
