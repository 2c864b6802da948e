package api

import (
	"net/http"
	"slices"
	"strings"

	"hearth/internal/lang/heat/expr"
)

// Versions answers the root of the service, by which clients discover the API.
func Versions(w http.ResponseWriter, r *http.Request) {
	Answer(w, r, http.StatusMultipleChoices, object{"versions": []object{{"id": "v1.0", "status": "CURRENT", "links": []link{{origin(r) + "/v1/", "self"}}}}})
}

func showBuild(c *call) (any, error) {
	revision := object{"revision": "hearth " + c.Version}
	return object{"api": revision, "engine": revision}, nil
}

func listVersions(*call) (any, error) {
	var shown []object
	for _, key := range []string{expr.AWSKey, expr.HeatCFNKey, expr.HOTKey} {
		last := -1
		for name, v := range expr.Versions(key) {
			switch {
			case int(v) == last:
				shown[len(shown)-1]["aliases"] = []string{key + "." + name}
			case v.IsHOT():
				shown = append(shown, object{"version": key + "." + name, "type": "hot", "aliases": []string{}})
			default:
				shown = append(shown, object{"version": key + "." + name, "type": "cfn", "aliases": []string{}})
			}
			last = int(v)
		}
	}
	return object{"template_versions": shown}, nil
}

func listFunctions(c *call) (any, error) {
	a := c.arguments()
	key, wanted, _ := strings.Cut(c.PathValue("version"), ".")
	for name, v := range expr.Versions(key) {
		if name != wanted {
			continue
		}
		names := expr.Functions(v, false)
		if a.flag("with_condition_func") {
			names = append(names, expr.Functions(v, true)...)
		}
		slices.Sort(names)
		purposes := functionPurposes()
		return object{"template_functions": each(slices.Compact(names), func(name string) object {
			return object{"functions": name, "description": "A function for " + purposes[name] + "."}
		})}, a.err
	}
	return nil, notFound("Template Version", c.PathValue("version"))
}

func functionPurposes() map[string]string {
	purposes := map[string]string{}
	for names, purpose := range map[string]string{
		"get_param":                          "reading a parameter",
		"get_resource":                       "referring to a resource",
		"Ref":                                "referring to a resource or a parameter",
		"get_attr Fn::GetAtt":                "reading an attribute of a resource",
		"get_file":                           "including a file inline",
		"resource_facade Fn::ResourceFacade": "reading the resource that a nested template stands for",
		"list_join Fn::Join":                 "joining a list into a string",
		"str_split Fn::Split":                "splitting a string into a list",
		"str_replace Fn::Replace":            "filling in the placeholders of a string",
		"str_replace_strict":                 "filling in placeholders, all of which must occur",
		"str_replace_vstrict":                "filling in placeholders, all of which must occur and have a value",
		"list_concat":                        "joining lists",
		"list_concat_unique":                 "joining lists without repeats",
		"map_merge":                          "laying maps over each other",
		"map_replace":                        "replacing the keys and values of a map",
		"filter":                             "removing values from a list",
		"contains":                           "testing whether a list holds a value",
		"repeat":                             "making a list from a pattern",
		"digest":                             "hashing a string",
		"make_url":                           "building a URL",
		"yaql":                               "evaluating a YAQL expression",
		"if Fn::If":                          "choosing a value by a condition",
		"equals Fn::Equals":                  "comparing two values",
		"and Fn::And":                        "testing that all conditions hold",
		"or Fn::Or":                          "testing that any condition holds",
		"not Fn::Not":                        "negating a condition",
		"Fn::Select":                         "taking one item of a list or a map",
		"Fn::FindInMap":                      "reading the template's mappings",
		"Fn::GetAZs":                         "listing the availability zones",
		"Fn::Base64":                         "marking text that a resource will encode",
		"Fn::MemberListToMap":                "turning a member list into a map",
	} {
		for name := range strings.FieldsSeq(names) {
			purposes[name] = purpose
		}
	}
	return purposes
}
