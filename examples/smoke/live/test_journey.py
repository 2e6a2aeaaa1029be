def test_a_customer_finds_the_product_through_each_client(page, api, keys):
    page.goto("/")

    assert page.evaluate("document.cookie") == "customer=ada-lovelace"
    assert api.read("/products.json") == [{"id": keys.product}]
    assert page.request.get("/products.json").json() == [{"id": "tea"}]
