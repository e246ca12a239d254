package api

import "fmt"

// Role says who may call a route. Each includes those before it.
type Role int

// The roles.
const (
	Anyone Role = iota
	Viewer
	Admin
)

func (r Role) String() string { return [...]string{"anyone", "viewer", "admin"}[r] }

// MarshalText returns the role's name.
func (r Role) MarshalText() ([]byte, error) { return []byte(r.String()), nil }

// UnmarshalText takes a role that a user or a token can have.
func (r *Role) UnmarshalText(text []byte) error {
	for _, role := range []Role{Viewer, Admin} {
		if string(text) == role.String() {
			*r = role
			return nil
		}
	}
	return fmt.Errorf("the role %q is not viewer or admin", text)
}

// Enum lists the values for the API's description.
func (Role) Enum() []string { return []string{Viewer.String(), Admin.String()} }
