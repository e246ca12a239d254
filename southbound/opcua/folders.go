package opcua

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/gopcua/opcua/ua"

	"github.com/taglift/taglift/internal/backoff"
	"github.com/taglift/taglift/southbound"
	"github.com/taglift/taglift/southbound/opcua/internal/client"
	"github.com/taglift/taglift/tag"
)

// pinFolders returns the folders, each held to the namespace that it first meant.
func (r *reader) pinFolders() []folder {
	folders := slices.Clone(r.folders)
	for i := range folders {
		folders[i].from = r.indexes.pin(folders[i].from, r.session.Namespaces())
	}
	return folders
}

// walkAll walks folders, and also returns those in which nothing was found.
func (r *reader) walkAll(ctx context.Context, folders []folder) (all []findings, missing []folder, err error) {
	for _, f := range folders {
		found, err := walk(ctx, r.session, f)
		if client.Is(err) && r.link.Err() == nil { // A refusal must not stop the other tags.
			found = findings{folder: f, problem: err}
		} else if err != nil {
			return nil, nil, err
		}
		if len(found.variables) == 0 {
			found.problem = cmp.Or(found.problem, errors.New("it holds no variable"))
			missing = append(missing, f)
		}
		all = append(all, found)
	}
	return all, missing, nil
}

// browseFolders adopts the variables of every folder. It fails if that leaves
// the source nothing to read.
func (r *reader) browseFolders(ctx context.Context) error {
	all, missing, err := r.walkAll(ctx, r.pinFolders())
	if err != nil {
		return err
	}
	r.missing = missing
	r.adopt(all)
	switch {
	case len(r.items) > 0:
		return nil
	case len(all) > 0:
		err = fmt.Errorf("browsing %q: %w", all[0].folder.text, all[0].problem)
	default:
		err = errors.New("the source has no tags")
	}
	return &southbound.Fault{
		Step: southbound.StepFirstValue, Err: err,
		Remedy: fmt.Sprintf("name nodes in the tag table or folders in browse; `gateway browse %s` lists them", r.setup.Name),
	}
}

// rebrowse walks the folders now and then, and the missing ones often, while the
// values flow. It touches nothing of the reader's but the session.
func (r *reader) rebrowse(ctx context.Context, folders, missing []folder) error {
	for next := time.Now().Add(r.BrowseEvery); ; {
		if err := backoff.Sleep(ctx, min(retryEvery, r.BrowseEvery)); err != nil {
			return err
		}
		due := missing
		if !time.Now().Before(next) {
			due, next = folders, time.Now().Add(r.BrowseEvery)
		}
		if len(due) == 0 {
			continue
		}
		all, stillMissing, err := r.walkAll(ctx, due)
		if err != nil {
			return err
		}
		missing = stillMissing
		select {
		case r.rebrowsed <- all:
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

// adopt makes items of the variables that are new, and drops the browsed items
// that the server no longer lists or reads.
func (r *reader) adopt(all []findings) {
	namespaces := r.session.Namespaces()
	byNode, named := map[string]*item{}, map[string]bool{}
	for _, it := range r.items {
		// The table's come first, and keep a node that is also under a folder.
		if node, err := r.resolve(it.node); err == nil && byNode[node.String()] == nil {
			byNode[node.String()] = it
		}
	}
	listed, complete := map[*item]bool{}, map[string]bool{}
	for _, found := range all {
		complete["browse "+found.folder.text] = found.problem == nil
		for _, v := range found.variables {
			listed[byNode[v.id.String()]] = true
		}
	}
	r.items = slices.DeleteFunc(r.items, func(it *item) bool {
		if !complete[it.folder] || listed[it] || it.active {
			named[it.path] = true
			return false
		}
		r.refuse(it, ua.StatusBadNodeIDUnknown, nil)
		return true
	})
	for _, found := range all {
		subject := "browse " + found.folder.text
		for _, v := range found.variables {
			it := byNode[v.id.String()]
			if it == nil && len(r.items) >= len(r.setup.Tags)+maxBrowsed {
				found.problem = fmt.Errorf("the source has %d browsed variables, and the rest are left out", maxBrowsed)
				break
			}
			if it == nil {
				if it = r.newBrowsed(v, namespaces); it == nil {
					continue
				}
				it.folder, byNode[v.id.String()], r.items = subject, it, append(r.items, it)
			}
			if it.path == "" && !named[v.path] { // A second node of the same name goes by its address.
				it.path, named[v.path] = v.path, true
			}
		}
		r.out.Warn(subject, found.problem)
	}
}

// newBrowsed returns the item of a variable, or nil if no address can name it.
func (r *reader) newBrowsed(v place, namespaces []string) *item {
	text := addressOf(v.id, namespaces)
	node, err := parseAddress(text)
	if err != nil {
		r.out.Warn(v.path, err)
		return nil
	}
	every := cmp.Or(r.setup.Describe(text, &tag.Meta{Name: v.path}).Every, r.Every)
	if r.Poll {
		every = max(every, fastestPoll)
	}
	return &item{address: text, node: node, every: every}
}
