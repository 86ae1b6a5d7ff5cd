def test_the_server_says_whether_it_reaches_its_database(served):
    answer = served.http().get("/healthz")
    assert (answer.status_code, answer.json()) == (200, {"status": "ok"})
    assert served.signed_in("bob").cookies["signoff_session"]
