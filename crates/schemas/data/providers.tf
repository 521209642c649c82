# The releases whose schemas are built in. After a change, run regenerate.sh.
terraform {
  required_providers {
    archive    = { source = "hashicorp/archive", version = "2.8.0" }
    aws        = { source = "hashicorp/aws", version = "6.46.0" }
    azuread    = { source = "hashicorp/azuread", version = "3.8.0" }
    azurerm    = { source = "hashicorp/azurerm", version = "4.74.0" }
    cloudinit  = { source = "hashicorp/cloudinit", version = "2.4.0" }
    external   = { source = "hashicorp/external", version = "2.4.0" }
    github     = { source = "integrations/github", version = "5.45.0" }
    google     = { source = "hashicorp/google", version = "7.33.0" }
    helm       = { source = "hashicorp/helm", version = "3.1.2" }
    http       = { source = "hashicorp/http", version = "3.6.0" }
    kubernetes = { source = "hashicorp/kubernetes", version = "3.1.0" }
    local      = { source = "hashicorp/local", version = "2.9.0" }
    null       = { source = "hashicorp/null", version = "3.3.0" }
    random     = { source = "hashicorp/random", version = "3.9.0" }
    time       = { source = "hashicorp/time", version = "0.14.0" }
    tls        = { source = "hashicorp/tls", version = "4.3.0" }
  }
}
