package workspace

// savedFile is a changed file, by the digests of its contents.
type savedFile struct {
	Name    string `json:"name"`
	Content string `json:"content"`
	Base    string `json:"base"`
	Opaque  bool   `json:"opaque,omitempty"`
}

// save keeps the draft for the next run. A full disk must not stand in the way
// of the edit that mends it, so a failure is only logged.
func (w *Workspace) save() {
	var files []savedFile
	batch := w.saved.Begin()
	for path, o := range w.draft.origins {
		files = append(files, savedFile{o.name, batch.Put(w.draft.files[path]), batch.Put(o.base), o.opaque})
	}
	if err := batch.Commit(files); err != nil {
		w.draft.loader.Log.Warn("the draft cannot be saved, and will not outlast a restart", "error", err)
	}
}

func (w *Workspace) recall() error {
	var files []savedFile
	if err := w.saved.Index(&files); err != nil {
		return err
	}
	d := w.draft.Fork()
	for _, f := range files {
		content, err := w.saved.Get(f.Content)
		if err != nil {
			return err
		}
		base, err := w.saved.Get(f.Base)
		if err != nil {
			return err
		}
		path := d.folders.locate(f.Name)
		d.files[path], d.origins[path] = content, origin{f.Name, base, f.Opaque}
	}
	w.draft = d
	w.dropSettled()
	return nil
}
