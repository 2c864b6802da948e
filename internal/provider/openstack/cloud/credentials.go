package cloud

import (
	"cmp"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/gophercloud/gophercloud/v2"
	"go.yaml.in/yaml/v4"
)

// Settings say which cloud to use, and as whom. The keys are those of an entry
// in clouds.yaml, with its auth section flattened: auth_url, username,
// password, token, trust_id, region_name, cacert and so on.
type Settings map[string]string

// ErrNoCredentials means that nothing says which cloud to use.
var ErrNoCredentials = errors.New("no OpenStack credentials: set OS_CLOUD to an entry of clouds.yaml, or set OS_AUTH_URL and the other OS_* variables")

// Environment reads settings as the openstack client does. The entry that
// OS_CLOUD names decides who logs in, and OS_* variables fill its gaps; for
// the rest, such as the region, the variables win.
func Environment() (Settings, error) {
	s := Settings{}
	for _, variable := range os.Environ() {
		name, text, _ := strings.Cut(variable, "=")
		if key, ok := strings.CutPrefix(name, "OS_"); ok && text != "" {
			s[strings.ToLower(key)] = text
		}
	}
	if s["cloud"] == "" {
		return s, nil
	}
	general, auth, err := readEntry(s["cloud"])
	if err != nil {
		return nil, err
	}
	maps.Copy(general, s)
	maps.Copy(general, auth)
	return general, nil
}

// readEntry merges a cloud's profile, its entry and its secrets, in that order.
func readEntry(name string) (general, auth Settings, err error) {
	entry, path, err := findEntry("clouds", "OS_CLIENT_CONFIG_FILE", "clouds", name)
	if err != nil {
		return nil, nil, err
	}
	secrets, _, err := findEntry("secure", "OS_CLIENT_SECURE_FILE", "clouds", name)
	if err != nil {
		return nil, nil, err
	}
	if entry == nil && secrets == nil {
		if path == "" {
			return nil, nil, fmt.Errorf("OS_CLOUD is %q, but there is no clouds.yaml in %s", name, strings.Join(configDirs(), ", "))
		}
		return nil, nil, fmt.Errorf("OS_CLOUD is %q, but %s has no such cloud", name, path)
	}
	profile, _, err := findEntry("clouds-public", "", "public-clouds", cmp.Or(entry.Text("profile"), entry.Text("cloud")))
	if err != nil {
		return nil, nil, err
	}
	general, auth = Settings{}, Settings{}
	for _, layer := range []Doc{profile, entry, secrets} {
		general.take(layer)
		auth.take(layer.Doc("auth"))
		// A list of regions stands for its first.
		if regions := layer.List("regions"); len(regions) > 0 && layer.Text("region_name") == "" {
			general["region_name"] = cmp.Or(AsDoc(regions[0]).Text("name"), Text(regions[0]))
		}
	}
	return general, auth, nil
}

func (s Settings) take(section Doc) {
	for key, v := range section {
		if text, ok := v.(string); ok && text != "" {
			s[strings.ReplaceAll(key, "-", "_")] = text
		}
	}
}

func configDirs() []string {
	home, _ := os.UserHomeDir()
	user, _ := os.UserConfigDir()
	return slices.Compact([]string{".", filepath.Join(user, "openstack"), filepath.Join(home, ".config", "openstack"), "/etc/openstack"})
}

// findEntry looks in the first file called base that exists, and returns its path.
func findEntry(base, variable, section, name string) (Doc, string, error) {
	paths := []string{os.Getenv(variable)}
	for _, dir := range configDirs() {
		for _, extension := range []string{".yaml", ".yml", ".json"} {
			paths = append(paths, filepath.Join(dir, base+extension))
		}
	}
	for _, path := range paths {
		data, err := os.ReadFile(path)
		if errors.Is(err, os.ErrNotExist) {
			continue
		} else if err != nil {
			return nil, path, err
		}
		var root yaml.Node
		var file map[string]any
		if err = yaml.Unmarshal(data, &root); err == nil && !root.IsZero() {
			keepText(&root)
			err = root.Decode(&file)
		}
		if err != nil {
			return nil, path, fmt.Errorf("%s is not a valid YAML map: %w", path, err)
		}
		return Doc(file).Doc(section).Doc(name), path, nil
	}
	return nil, "", nil
}

// keepText makes scalars strings, so that a password such as 007 stays as written.
func keepText(n *yaml.Node) {
	if tag := n.ShortTag(); n.Kind == yaml.ScalarNode && tag != "!!null" && tag != "!!merge" {
		n.Tag = "!!str"
	}
	for _, child := range n.Content {
		keepText(child)
	}
}

func (s Settings) first(keys ...string) string {
	for _, key := range keys {
		if s[key] != "" {
			return s[key]
		}
	}
	return ""
}

// domain returns the ID or else the name of the user's or the project's domain.
func (s Settings) domain(of string) (id, name string) {
	for _, prefix := range []string{of + "_domain", "domain"} {
		if id := s[prefix+"_id"]; id != "" {
			return id, ""
		}
		if name := s[prefix+"_name"]; name != "" {
			return "", name
		}
	}
	return cmp.Or(s["default_domain"], "default"), ""
}

func (s Settings) authOptions() (gophercloud.AuthOptions, error) {
	o := gophercloud.AuthOptions{IdentityEndpoint: s["auth_url"], Scope: s.scope(), AllowReauth: true}
	if o.IdentityEndpoint == "" {
		return o, ErrNoCredentials
	}
	if o.UserID = s["user_id"]; o.UserID == "" {
		o.Username = s.first("username", "user_name")
		o.DomainID, o.DomainName = s.domain("user")
	}
	method := strings.TrimPrefix(s["auth_type"], "v3")
	switch {
	case method == "applicationcredential", method == "" && s["application_credential_secret"] != "":
		o.ApplicationCredentialID, o.ApplicationCredentialName = s["application_credential_id"], s["application_credential_name"]
		o.ApplicationCredentialSecret = s["application_credential_secret"]
	case method == "token", method == "" && s["token"] != "" && s["password"] == "":
		// A token cannot outlive itself, so there is nothing to renew it with.
		o = gophercloud.AuthOptions{IdentityEndpoint: o.IdentityEndpoint, Scope: o.Scope, TokenID: s["token"]}
	case method == "password", method == "":
		if o.Password = s["password"]; o.Password == "" {
			return o, errors.New("no OpenStack password: set OS_PASSWORD, or put one in clouds.yaml or secure.yaml")
		}
	default:
		return o, fmt.Errorf("the auth type %q is not supported: use password, token or v3applicationcredential", s["auth_type"])
	}
	return o, nil
}

// attempted describes a login without its secret, as Keystone does not say which part it refused.
func attempted(o gophercloud.AuthOptions, entry string) string {
	within := func(name, domain string) string {
		if domain == "" {
			return strconv.Quote(name)
		}
		return fmt.Sprintf("%q in the domain %q", name, domain)
	}
	text := "the password of the user " + within(cmp.Or(o.UserID, o.Username), cmp.Or(o.DomainID, o.DomainName))
	if o.TokenID != "" {
		text = "that the token has not expired"
	}
	if credential := cmp.Or(o.ApplicationCredentialID, o.ApplicationCredentialName); credential != "" {
		text = fmt.Sprintf("the secret of the application credential %q", credential)
	} else if project := cmp.Or(o.Scope.ProjectID, o.Scope.ProjectName); project != "" {
		text += ", and that it gives access to the project " + within(project, cmp.Or(o.Scope.DomainID, o.Scope.DomainName))
	}
	if entry != "" {
		text += fmt.Sprintf(" (OS_CLOUD is %q)", entry)
	}
	return text
}

func (s Settings) scope() *gophercloud.AuthScope {
	scope := &gophercloud.AuthScope{}
	switch id, name := s.first("project_id", "tenant_id"), s.first("project_name", "tenant_name"); {
	case s["trust_id"] != "":
		scope.TrustID = s["trust_id"]
	case id != "":
		scope.ProjectID = id
	case name != "":
		scope.ProjectName = name
		scope.DomainID, scope.DomainName = s.domain("project")
	}
	return scope
}

// is reports whether the setting is there, and says want.
func (s Settings) is(key string, want bool) bool {
	text := strings.NewReplacer("yes", "true", "no", "false").Replace(strings.ToLower(s[key]))
	got, err := strconv.ParseBool(text)
	return err == nil && got == want
}

func (s Settings) tlsConfig() (*tls.Config, error) {
	config := &tls.Config{InsecureSkipVerify: s.is("insecure", true) || s.is("verify", false)}
	if path := s.path("cacert"); path != "" {
		pem, err := os.ReadFile(path)
		if err != nil {
			return nil, fmt.Errorf("read the cloud's CA certificates: %w", err)
		}
		if config.RootCAs = x509.NewCertPool(); !config.RootCAs.AppendCertsFromPEM(pem) {
			return nil, fmt.Errorf("%s holds no CA certificate in PEM form", path)
		}
	}
	if path := s.path("cert"); path != "" {
		certificate, err := tls.LoadX509KeyPair(path, cmp.Or(s.path("key"), path))
		if err != nil {
			return nil, fmt.Errorf("read the client certificate: %w", err)
		}
		config.Certificates = []tls.Certificate{certificate}
	}
	return config, nil
}

func (s Settings) path(key string) string {
	if rest, ok := strings.CutPrefix(s[key], "~/"); ok {
		home, _ := os.UserHomeDir()
		return filepath.Join(home, rest)
	}
	return s[key]
}
