package backup

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"strings"

	"github.com/taglift/taglift/config"
	"github.com/taglift/taglift/internal/textfile"
	"github.com/taglift/taglift/web/internal/workspace"
)

// Backup is an archive that has been read.
type Backup struct {
	manifest
	files Archive
	// locked says that it has secrets, and that no passphrase was given.
	locked bool
}

// Read unpacks a backup. Without a passphrase it leaves the secrets aside.
func Read(data []byte, passphrase string) (*Backup, error) {
	files, err := unpack(data)
	if err != nil {
		return nil, err
	}
	b := &Backup{files: files, locked: files[sealedName] != nil && passphrase == ""}
	text, err := textfile.Decode(files[manifestName], 1<<20)
	switch {
	case err != nil || json.Unmarshal([]byte(text), &b.manifest) != nil:
		return nil, fmt.Errorf("this is not a backup: it has no readable %s", manifestName)
	case b.Version != version:
		return nil, fmt.Errorf("the backup has version %d, and this gateway reads version %d", b.Version, version)
	case len(b.Files) == 0 || len(b.Files) > maxMembers || b.Files[0].Kind != configuration || files[b.Files[0].In] == nil:
		return nil, errors.New("the backup has no configuration, or lists too many files")
	}
	listed := map[string]bool{}
	for _, m := range b.Files {
		if listed[m.In] {
			return nil, fmt.Errorf("the backup lists %q twice", m.In)
		}
		listed[m.In] = true
	}
	if files[sealedName] != nil && passphrase != "" {
		data, err := unseal(files[sealedName], passphrase)
		if err != nil {
			return nil, err
		}
		private, err := unpack(data)
		if err != nil {
			return nil, err
		}
		maps.Copy(files, private)
	}
	return b, nil
}

// Restore replaces a draft with the backup, and returns what the user should know.
// It is held to the same rules as any other edit.
func (b *Backup) Restore(d *workspace.Draft) (notes []string, err error) {
	d.Discard()
	if notes, err = b.restoreConfiguration(d); err != nil {
		return nil, err
	}
	if b.locked {
		notes = append(notes, "The backup's secrets were left aside, as no passphrase was given.")
	}
	var saves []func() error
	for _, m := range b.Files[1:] {
		data, has := b.files[m.In]
		switch {
		case !has && m.Kind == text:
			err = errors.New("it is missing from the archive")
		case !has:
			notes = append(notes, fmt.Sprintf("%s is private and was not restored; this gateway keeps its own, if it has one.", m.In))
		case m.Kind == text && m.Name != d.Main():
			err = d.Write(m.Name, string(data))
		case m.Kind == membership:
			var waits bool
			if waits, err = d.RestoreMembership(string(data)); waits {
				notes = append(notes, "To rejoin the backup's fleet, apply, run `gateway fleet join --restored` on this box, and restart it.")
			}
		case m.Kind == identity && isIdentity(m.Name):
			err = d.AttachIdentity(m.Name, data)
		case m.Kind == attachment:
			var save func() error
			save, err = d.Attach(m.Name, data)
			saves = append(saves, save)
		default:
			err = errors.New("a backup has no such file")
		}
		if err != nil {
			return nil, fmt.Errorf("the backup's %q cannot be restored: %w", m.Name, err)
		}
	}
	for _, save := range saves {
		if err := save(); err != nil {
			return nil, err
		}
	}
	return notes, nil
}

func (b *Backup) restoreConfiguration(d *workspace.Draft) (notes []string, err error) {
	text, err := textfile.Decode(b.files[b.Files[0].In], 4<<20)
	if err != nil {
		return nil, fmt.Errorf("the backup's configuration cannot be read: %w", err)
	}
	// These belong to the machine, and changing them could lock the user out.
	for _, path := range [][]string{{"store", "dir"}, {"web"}} {
		own, _ := d.Get(path...) // One that cannot be read has none to keep.
		theirs, err := config.Get(text, path...)
		if err == nil && !reflect.DeepEqual(own, theirs) {
			notes = append(notes, fmt.Sprintf("This gateway keeps its own %s setting.", strings.Join(path, ".")))
			text, err = config.Set(text, own, path...)
		}
		if err != nil {
			return nil, fmt.Errorf("the backup's configuration cannot be read: %w", err)
		}
	}
	lost, err := d.SetText(text)
	if err != nil {
		return nil, fmt.Errorf("the backup's configuration cannot be restored: %w", err)
	}
	for _, key := range lost {
		notes = append(notes, fmt.Sprintf("The secret in %s is not known here; type it again before you apply.", key))
	}
	return notes, nil
}
