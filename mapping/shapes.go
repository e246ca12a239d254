package mapping

// BuiltinShapes returns, in Turtle, the SHACL shapes that the readings and the
// context of a built-in template conform to. The text declares its prefixes.
func BuiltinShapes(template string) (string, error) {
	if _, err := BuiltinTemplate(template); err != nil {
		return "", err
	}
	common, _ := files.ReadFile("shapes/common.ttl")
	own, err := files.ReadFile("shapes/" + template + ".ttl")
	return string(common) + string(own), err
}
