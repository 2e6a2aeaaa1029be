from pydantic import BaseModel


class Keys(BaseModel):
    product: str


def discover(api):
    return Keys(product=api.read("/products.json")[0]["id"])


def sign_in(page):
    page.goto("/")
    page.get_by_role("button", name="Sign in").click()
