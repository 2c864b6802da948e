// Hearth validates, plans, applies and tests OpenStack Heat templates and
// Terraform configurations.
package main

import (
	"os"

	"hearth/internal/cli"
)

func main() {
	os.Exit(cli.Main(os.Args[1:]))
}
