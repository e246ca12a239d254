package workspace

import (
	"errors"
	"fmt"
	"io/fs"
	"slices"

	"github.com/taglift/taglift/config"
	"github.com/taglift/taglift/fleet"
	"github.com/taglift/taglift/internal/secret"
	"github.com/taglift/taglift/internal/textfile"
)

// Membership returns the box's fleet membership with its secrets, or "".
func (d *Draft) Membership() (string, error) {
	text, err := textfile.Read(d.folders.locate(fleet.MembershipFile), MaxAttachment)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return "", fmt.Errorf("%s: %w", fleet.MembershipFile, err)
	}
	return text, nil
}

// RestoreMembership adds a backup's membership as a file that waits to be put in
// force, unless the box has the same. The API never does that itself: a fleet's
// releases are not held to the guard's rules.
func (d *Draft) RestoreMembership(text string) (waits bool, err error) {
	if len(text) > MaxAttachment {
		return false, fmt.Errorf("it is larger than the limit of %d MiB", MaxAttachment>>20)
	}
	if own, _ := d.Membership(); text == own || text == secret.HideText(own) {
		return false, nil
	}
	return true, d.put(fleet.RestoredFile, text, true)
}

// namedInMembership returns the certificates and secrets that a membership names.
func (d *Draft) namedInMembership(name string) []Named {
	text, _ := d.files.Read(d.folders.locate(name), MaxAttachment) // One that cannot be read names nothing.
	tree, _ := config.Get(text)
	return slices.DeleteFunc(namedIn(tree), func(n Named) bool { return n.Use != Public && n.Use != Private && n.Use != Value })
}
