package opcua

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/gopcua/opcua/id"
	"github.com/gopcua/opcua/ua"

	"github.com/taglift/taglift/internal/suggest"
	"github.com/taglift/taglift/southbound/opcua/internal/client"
	"github.com/taglift/taglift/southbound/opcua/internal/wire"
)

// Bounds on the walk of one folder, and on the variables that a source adopts.
const (
	maxDepth   = 32
	maxVisited = 500_000
	maxBrowsed = 200_000
)

func objectsFolder() *ua.NodeID { return wire.Standard(id.ObjectsFolder) }

// place is a node, and the path by which a walk reached it.
type place struct {
	id       *ua.NodeID
	path     string
	variable bool
}

// internal reports whether a place is the server's own diagnostics or aliases,
// which are no part of the plant.
func (p place) internal() bool {
	return wire.IsStandard(p.id, id.Server) || wire.IsStandard(p.id, id.Aliases)
}

// findings is the variables under a folder.
type findings struct {
	folder    folder
	variables []place
	folders   []place // only from glance
	// problem is why there are none, or not all.
	problem error
}

// walk finds the variables at or below a folder. It fails only if a request does.
func walk(ctx context.Context, session *client.Session, f folder) (findings, error) {
	root, problem, err := locate(ctx, session, f)
	if problem != nil || err != nil {
		return findings{folder: f, problem: problem}, err
	}
	result := findings{folder: f}
	seen := map[string]bool{root.id.String(): true}
	var wholes []place // variables that have others below them
	for level, depth := []place{root}, 0; len(level) > 0; depth++ {
		if depth > maxDepth || len(seen) > maxVisited {
			result.problem = fmt.Errorf("it has more than %d levels or %d nodes, and the rest are left out", maxDepth, maxVisited)
			break
		}
		listings, err := session.Browse(ctx, ua.BrowseDirectionForward, id.HierarchicalReferences, nodesOf(level)...)
		if err != nil {
			return result, err
		}
		var below []place
		for i, parent := range level {
			if status := listings[i].Status; wire.IsBad(status) && result.problem == nil {
				result.problem = fmt.Errorf("%q cannot be browsed: %w", parent.path, client.Status(status))
			}
			children := childrenOf(parent, listings[i])
			if parent.variable && slices.ContainsFunc(children, func(p place) bool { return p.variable }) {
				wholes = append(wholes, parent)
			} else if parent.variable {
				result.variables = append(result.variables, parent)
			}
			for _, child := range children {
				if key := child.id.String(); !seen[key] && !child.internal() {
					seen[key], below = true, append(below, child)
				}
			}
		}
		level = below
	}
	scalars, err := scalarsAmong(ctx, session, wholes)
	result.variables = append(result.variables, scalars...)
	slices.SortStableFunc(result.variables, func(a, b place) int { return strings.Compare(a.path, b.path) })
	return result, err
}

// glance finds what is directly below a folder. A variable that has others below
// it is a folder too.
func glance(ctx context.Context, session *client.Session, f folder) (findings, error) {
	root, problem, err := locate(ctx, session, f)
	if problem != nil || err != nil {
		return findings{folder: f, problem: problem}, err
	}
	result := findings{folder: f}
	listings, err := session.Browse(ctx, ua.BrowseDirectionForward, id.HierarchicalReferences, root.id)
	if err != nil {
		return result, err
	}
	if wire.IsBad(listings[0].Status) {
		result.problem = client.Status(listings[0].Status)
	}
	var variables, wholes []place
	for _, child := range childrenOf(root, listings[0]) {
		if child.variable {
			variables = append(variables, child)
		} else if !child.internal() {
			result.folders = append(result.folders, child)
		}
	}
	if listings, err = session.Browse(ctx, ua.BrowseDirectionForward, id.HierarchicalReferences, nodesOf(variables)...); err != nil {
		return result, err
	}
	for i, v := range variables {
		if slices.ContainsFunc(childrenOf(v, listings[i]), func(p place) bool { return p.variable }) {
			wholes = append(wholes, v)
		} else {
			result.variables = append(result.variables, v)
		}
	}
	scalars, err := scalarsAmong(ctx, session, wholes)
	result.folders, result.variables = append(result.folders, wholes...), append(result.variables, scalars...)
	return result, err
}

// childrenOf returns the objects and variables below a node, in an order that
// does not depend on the server's. A variable's properties only describe it.
func childrenOf(parent place, listing client.Listing) (children []place) {
	for _, r := range listing.References {
		variable := r.Class == ua.NodeClassVariable
		if (variable || r.Class == ua.NodeClassObject) && (!parent.variable || !wire.IsStandard(r.Type, id.HasProperty)) {
			children = append(children, place{r.Node, joinPath(parent.path, r.Name), variable})
		}
	}
	slices.SortStableFunc(children, func(a, b place) int { return strings.Compare(a.path, b.path) })
	return children
}

// scalarsAmong leaves out the arrays and structures, whose members would flow a
// second time through the variables below them.
func scalarsAmong(ctx context.Context, session *client.Session, wholes []place) (scalars []place, err error) {
	values, err := session.Read(ctx, ua.AttributeIDValue, nodesOf(wholes)...)
	for i, v := range values {
		if !v.Value.IsArray && v.Value.Type != ua.TypeIDExtensionObject && v.Value.Type != ua.TypeIDNull {
			scalars = append(scalars, wholes[i])
		}
	}
	return scalars, err
}

// locate finds where a walk starts. problem says why the server has no such place.
func locate(ctx context.Context, session *client.Session, f folder) (at place, problem, err error) {
	if at.id, problem = f.from.resolve(session.Namespaces()); problem != nil {
		return at, problem, nil
	}
	if !wire.IsStandard(at.id, id.ObjectsFolder) {
		class, err := session.Read(ctx, ua.AttributeIDNodeClass, at.id)
		if err != nil {
			return at, nil, err
		}
		if wire.IsBad(class[0].Status) {
			return at, client.Status(class[0].Status), nil
		}
		name, err := session.Read(ctx, ua.AttributeIDBrowseName, at.id)
		if err != nil {
			return at, nil, err
		}
		_, text, _ := strings.Cut(name[0].Value.Scalar().Text(), ":") // after the namespace's index
		at.path, at.variable = joinPath("", text), class[0].Value.Scalar().Int() == int64(ua.NodeClassVariable)
	}
	for _, step := range f.path {
		listings, err := session.Browse(ctx, ua.BrowseDirectionForward, id.HierarchicalReferences, at.id)
		if err != nil {
			return at, nil, err
		}
		children := childrenOf(at, listings[0])
		i := slices.IndexFunc(children, func(p place) bool { return p.path == joinPath(at.path, step) })
		if i < 0 {
			var names []string
			for _, child := range children {
				names = append(names, child.path[strings.LastIndexByte(child.path, '/')+1:])
			}
			return at, fmt.Errorf("there is no %q in Objects/%s%.300s", step, at.path, suggest.Hint(step, names)), nil
		}
		at = children[i]
	}
	return at, nil, nil
}

func joinPath(path, name string) string {
	if name = strings.ReplaceAll(name, "/", "_"); name == "" {
		name = "_"
	}
	if path == "" {
		return name
	}
	return path + "/" + name
}

func nodesOf(places []place) []*ua.NodeID {
	nodes := make([]*ua.NodeID, len(places))
	for i, p := range places {
		nodes[i] = p.id
	}
	return nodes
}
