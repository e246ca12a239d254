package workspace

import (
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"github.com/taglift/taglift/config"
	"github.com/taglift/taglift/internal/secret"
)

// tree returns the configuration with its secrets.
func (d *Draft) tree() (any, error) {
	text, err := d.read(d.folders.main)
	var tree any
	if err == nil {
		tree, err = d.disk.parse(text)
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", d.Main(), err)
	}
	return tree, nil
}

// Get returns a part of the configuration; see config.Get. Secrets are masked.
func (d *Draft) Get(path ...string) (any, error) {
	tree, err := d.tree()
	return secret.At(secret.Hide(tree), path...), err
}

// Set changes a part of the configuration, or removes it for nil. A secret that
// is still masked keeps its value, as long as it goes to the same server.
func (d *Draft) Set(value any, path ...string) error {
	old, err := d.tree()
	if err != nil {
		return err
	}
	text, err := d.read(d.folders.main)
	if err != nil {
		return err
	}
	// The edit is made on the masked file, so that a secret that was not sent
	// along is held to the same rules as one that was.
	masked, err := config.Set(text, secret.Hide(old))
	if err == nil {
		masked, err = config.Set(masked, value, path...)
	}
	if err != nil {
		return err
	}
	tree, lost, err := d.admit(masked)
	if err = errors.Join(err, lostError(lost)); err == nil {
		text, err = config.Set(text, tree)
	}
	if err != nil {
		return err
	}
	return d.put(d.Main(), text, false)
}

// SetText replaces the configuration. It leaves out each masked secret that it
// has no value for, and returns their keys.
func (d *Draft) SetText(text string) (lost []string, err error) {
	tree, lost, err := d.admit(text)
	if err != nil {
		return nil, err
	}
	earlier, _ := d.read(d.folders.main) // If it cannot be read, it has nothing to give back.
	if text, err = secret.RestoreText(text, earlier, tree); err != nil {
		return nil, err
	}
	return lost, d.put(d.Main(), text, false)
}

// admit judges a configuration that came through the API, and gives it its secrets back.
func (d *Draft) admit(masked string) (tree any, lost []string, err error) {
	if tree, err = config.Get(masked); err != nil {
		return nil, nil, err
	}
	if _, ok := tree.(map[string]any); !ok {
		return nil, nil, errors.New("a configuration is keys with values, starting with version: 1")
	}
	g := d.guard()
	earlier, _ := d.tree() // As above.
	restored, lost := secret.Restore(tree, earlier)
	if lost != nil { // A source that is being renamed may already be gone from the draft.
		onDisk, _ := d.OnDisk().tree()
		if other, stillLost := secret.Restore(tree, onDisk); stillLost == nil {
			restored, lost = other, nil
		}
	}
	return restored, lost, g.check(restored)
}

func lostError(keys []string) error {
	if len(keys) == 0 {
		return nil
	}
	return fmt.Errorf("%s: type the secret again; a saved one is kept only for the same key and the same server", strings.Join(keys, ", "))
}

// Setting returns a top-level key of the draft as a T.
func Setting[T any](d *Draft, key string) (out T, err error) {
	value, err := d.Get(key)
	if err != nil {
		return out, err
	}
	if one, isMap := value.(map[string]any); isMap && key == "rules" {
		value = []any{one} // A list's one item may stand alone.
	}
	data, err := json.Marshal(value)
	if err == nil && json.Unmarshal(data, &out) != nil {
		err = fmt.Errorf("what stands under %s in the configuration has the wrong shape; mend it in the file", key)
	}
	return out, err
}
