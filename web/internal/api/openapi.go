package api

import (
	"cmp"
	"net/http"
	"reflect"
	"regexp"
	"strings"
	"sync"
)

// Described returns the routes, and one more that describes them all in OpenAPI 3.1.
func Described(routes []Route) []Route {
	document := sync.OnceValue(func() object { return describe(routes) })
	routes = append(routes, JSON("GET /openapi.json", Viewer, "This description of the API", func(*Request, None) (object, error) { return document(), nil }))
	return routes
}

func describe(routes []Route) object {
	s := &schemas{object{}, map[typeUse]string{}}
	paths := map[string]object{}
	for _, r := range routes {
		path := strings.NewReplacer("...}", "}", "{$}", "").Replace(r.Path)
		if paths[path] == nil {
			paths[path] = object{}
		}
		paths[path][strings.ToLower(r.Method)] = s.operation(r)
	}
	return object{
		"openapi": "3.1.0",
		"info":    object{"title": "Taglift", "version": "1", "description": "The API of a Taglift gateway. x-role is the least role that may make a call."},
		"servers": []object{{"url": Prefix}},
		"paths":   paths,
		"components": object{
			"schemas":         s.byName,
			"securitySchemes": object{"token": object{"type": "http", "scheme": "bearer"}},
			"parameters": object{"revision": object{
				"name": "If-Match", "in": "header", "schema": object{"type": "string"},
				"description": "Required by calls that change the draft: the revision that the change builds on, or *.",
			}},
			"responses": object{"failure": object{
				"description": "A refusal or a failure",
				"content":     object{"application/json": object{"schema": s.of(reflect.TypeFor[Failure](), false)}},
			}},
		},
	}
}

var (
	wildcard = regexp.MustCompile(`\{(\w+)(\.\.\.)?\}`)
	word     = regexp.MustCompile(`[A-Za-z0-9]+`)
)

func (s *schemas) operation(r Route) object {
	answer, answered := object{}, "The answer"
	if r.Out != nil {
		answer["schema"] = s.of(r.Out, false)
	}
	if r.Gives == EventStream {
		answered = "Server-Sent Events. The schema is that of each event's data."
	}
	op := object{
		"operationId": strings.Join(word.FindAllString(strings.ToLower(r.Method)+strings.ReplaceAll(r.Path, "{", "by/"), -1), "_"),
		"summary":     r.Summary,
		"tags":        []string{word.FindString(r.Path)},
		"x-role":      r.Role,
		"security":    []object{{"token": []string{}}},
		"parameters":  s.parameters(r),
		"responses": object{
			"200":     object{"description": answered, "content": object{cmp.Or(r.Gives, "*/*"): answer}},
			"default": object{"$ref": "#/components/responses/failure"},
		},
	}
	if r.Role == Anyone {
		op["security"] = []object{}
	}
	if r.Takes != "" {
		op["requestBody"] = object{"required": true, "content": object{r.Takes: object{}}}
	} else if len(bodyFields(r.In)) > 0 {
		op["requestBody"] = object{"content": object{"application/json": object{"schema": s.of(r.In, true)}}}
	}
	return op
}

func (s *schemas) parameters(r Route) []object {
	parameters := []object{}
	for _, match := range wildcard.FindAllStringSubmatch(r.Path, -1) {
		p := object{"name": match[1], "in": "path", "required": true, "schema": object{"type": "string"}}
		for _, f := range reflect.VisibleFields(r.In) {
			if f.Tag.Get("path") == match[1] {
				p["schema"] = s.of(f.Type, true)
			}
		}
		if match[2] != "" {
			p["description"] = `May hold "/".`
		}
		parameters = append(parameters, p)
	}
	for _, f := range reflect.VisibleFields(r.In) {
		if name := f.Tag.Get("query"); name != "" {
			parameters = append(parameters, object{"name": name, "in": "query", "schema": s.of(f.Type, true)})
		}
	}
	if r.Role == Admin && r.Method != http.MethodGet && !r.Looks {
		parameters = append(parameters, object{"$ref": "#/components/parameters/revision"})
	}
	return parameters
}
