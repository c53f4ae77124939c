// Command openapi prints the OpenAPI document of the API, from which the front end's types are generated.
package main

import (
	"fmt"
	"log"

	"millrace/internal/api"
)

func main() {
	document, err := api.OpenAPI(api.Prefix)
	if err == nil {
		_, err = fmt.Printf("%s\n", document)
	}
	if err != nil {
		log.Fatal(err)
	}
}
