package funcs

import (
	"crypto/md5"
	"crypto/rsa"
	"crypto/sha1"
	"crypto/sha256"
	"crypto/sha512"
	"encoding/base64"
	"encoding/hex"
	"hash"
	"io"
	"strings"

	ctyuuid "github.com/hashicorp/go-cty-funcs/uuid"
	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/function"
	"golang.org/x/crypto/ssh"
)

// digest is a hash and the spelling of its result.
type digest struct {
	hash  func() hash.Hash
	spell func([]byte) string
}

// digests each make two functions: NAME of a string, and fileNAME of a file.
func digests() map[string]digest {
	return map[string]digest{
		"md5":          {md5.New, hex.EncodeToString},
		"sha1":         {sha1.New, hex.EncodeToString},
		"sha256":       {sha256.New, hex.EncodeToString},
		"sha512":       {sha512.New, hex.EncodeToString},
		"base64sha256": {sha256.New, base64.StdEncoding.EncodeToString},
		"base64sha512": {sha512.New, base64.StdEncoding.EncodeToString},
	}
}

func (d digest) of(r io.Reader) (string, error) {
	h := d.hash()
	_, err := io.Copy(h, r)
	return d.spell(h.Sum(nil)), err
}

func cryptoFunctions() table {
	all := table{
		"rsadecrypt": onStrings(rsaDecrypt, "ciphertext", "privatekey"),
		"uuidv5":     returning(cty.String, ctyuuid.V5Func.Params(), ctyuuid.V5Func.Call),
	}
	for name, d := range digests() {
		all[name] = onString("str", func(s string) (string, error) { return d.of(strings.NewReader(s)) })
	}
	return all
}

func rsaDecrypt(args []string) (string, error) {
	sealed, err := base64.StdEncoding.DecodeString(args[0])
	if err != nil {
		return "", function.NewArgError(0, err)
	}
	parsed, err := ssh.ParseRawPrivateKey([]byte(args[1]))
	if err != nil {
		return "", function.NewArgErrorf(1, "invalid private key: %s", err)
	}
	key, ok := parsed.(*rsa.PrivateKey)
	if !ok {
		return "", function.NewArgErrorf(1, "not an RSA private key")
	}
	plain, err := rsa.DecryptPKCS1v15(nil, key, sealed) //nolint:staticcheck // The function is defined to use this padding.
	return string(plain), err
}
