from trivet.redaction.credentials import in_sign_in


def test_a_token_inside_a_stored_json_value_is_secret_and_its_neighbours_are_not():
    user = '{"access_token": "only-letters", "token_type": "Bearer", "authority": "the-shop-sso"}'

    assert set(in_sign_in([], {}, [], {"https://shop.test": {"user": user}})) == {"only-letters"}
