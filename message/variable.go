package message

import "strings"

// role is what a template's variable stands for.
type role uint8

const (
	// For each tag.
	roleOwn role = iota // bound by name, in Tag.Own
	roleSensor
	roleFeature
	roleProperty
	roleUnit
	roleProcedure
	roleOrigin
	roleName
	roleLabel
	roleSource
	roleAddress
	roleMember
	roleSite
	rolePropertyLabel
	roleSymbol

	// For each level of a tag's asset path.
	roleAsset
	roleAssetLabel
	roleParent

	// For each reading.
	roleObservation
	roleResult
	roleValue
	roleTime
	roleTimestamp
	roleReceived
	roleQuality
	roleStatus
	roleInstant
	roleInterval
	roleBeginning
	roleEnd
	roleStart
	roleCause // unbound, unless WithCauses has made it an extra
	roleCheck // likewise, by WithCheck
	roleExtra // bound by place, in Reading.Extra

	roleCount
)

func (r role) ofTag() bool   { return r < roleAsset }
func (r role) ofAsset() bool { return r >= roleAsset && r < roleObservation }

var roleNames = [roleCount]string{
	roleSensor: "sensor", roleFeature: "feature", roleProperty: "property", roleUnit: "unit",
	roleProcedure: "procedure", roleOrigin: "origin", roleName: "name", roleLabel: "label",
	roleSource: "source", roleAddress: "address", roleMember: "member", roleSite: "site",
	rolePropertyLabel: "propertyLabel", roleSymbol: "symbol",
	roleAsset: "asset", roleAssetLabel: "assetLabel", roleParent: "parent",
	roleObservation: "observation", roleResult: "result", roleValue: "value", roleTime: "time",
	roleTimestamp: "timestamp", roleReceived: "received", roleQuality: "quality", roleStatus: "status",
	roleInstant: "instant", roleInterval: "interval", roleBeginning: "beginning", roleEnd: "end", roleStart: "start",
	roleCause: "cause", roleCheck: "check",
}

// nodeSuffixes end the IRIs of the nodes that belong to an observation.
var nodeSuffixes = [roleCount]string{
	roleResult: "/result", roleInstant: "/time", roleInterval: "/window",
	roleBeginning: "/window/start", roleEnd: "/window/end",
}

// isIRI reports whether the variable may stand as a subject or a predicate.
func (r role) isIRI() bool {
	return r >= roleSensor && r <= roleOrigin || r == roleAsset || r == roleParent ||
		r == roleObservation || r == roleQuality || nodeSuffixes[r] != ""
}

// Variables returns the names of the variables that the gateway binds itself.
func Variables() (names []string) {
	for _, name := range roleNames {
		if name != "" {
			names = append(names, name)
		}
	}
	return names
}

type variable struct {
	name  string
	role  role
	extra int // the place in Reading.Extra, for roleExtra
}

// mayBeIRI also holds for the result of a BIND, which is left unbound if it does
// not fit its place. Columns and the properties of a payload are text.
func (v variable) mayBeIRI() bool {
	isText := strings.HasPrefix(v.name, "x_") || strings.HasPrefix(v.name, "p_") || v.name == "equipment"
	return v.role.isIRI() || (v.role == roleOwn || v.role == roleExtra) && !isText
}

// varSet has a bit for each variable of a template.
type varSet uint64

const maxVariables = 64
