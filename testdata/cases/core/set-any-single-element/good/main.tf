variable "policies" {
  type = set(any)
}

module "snapshots" {
  source   = "./snapshots"
  policies = var.policies
}
