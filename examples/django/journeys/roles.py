import secrets


def author(page, django_user_model):
    password = secrets.token_urlsafe()
    django_user_model.objects.create_user("author", password=password)
    page.goto("/login/")
    page.get_by_label("Username").fill("author")
    page.get_by_label("Password").fill(password)
    page.get_by_role("button", name="Sign in").click()
    page.wait_for_url("/")
