"""The formatter of Terraform."""

from hookseal.installer.init.linter import Linter, Proposal

LINTERS = (
    Linter(
        "terraform fmt",
        Proposal("terraform fmt -list=false -no-color {files}", ("*.tf", "*.tfvars")),
        configs=("*.tf",),
        covers_subfolders=True,
        pre_commit_ids=("terraform_fmt", "terraform-fmt"),
    ),
)
