use tolmach::{ErrorCode, Message, Provider, Request, SpeechRequest, TranscriptionRequest};
use tolmach_tests::host;

const SCRIPTED: &str = "
providers:
  p:
    type: echo
    max_retries: 0
    options:
      delay_ms: 1
      replies:
        - { reasoning: Look it up., tool_calls: [{ name: weather, arguments: { city: Oslo } }] }
        - { text: It is, error: { code: unavailable } }
";

#[tokio::test]
async fn a_script_in_the_configuration_plays_turn_by_turn() {
    let host = host(SCRIPTED, "").await;
    let mut request = Request::prompt("Weather?");
    let first = host.generate(request.clone()).answer().await.unwrap().message;
    let call = first.tool_calls().next().unwrap().clone();
    assert_eq!((&*first.reasoning(), &*call.arguments), ("Look it up.", r#"{"city":"Oslo"}"#));
    request.messages.extend([first, Message::user(call.result("Rain"))]);
    assert_eq!(host.generate(request).answer().await.unwrap_err().code, ErrorCode::Unavailable);
}

#[tokio::test]
async fn it_needs_no_settings_and_hears_what_it_spoke() {
    let host = host("providers: { p: { type: echo } }", "").await;
    assert_eq!(host.generate(Request::prompt("one two")).answer().await.unwrap().text(), "one two");
    let spoken = host.speak(SpeechRequest::new("Good day")).answer().await.unwrap();
    let request = TranscriptionRequest::new(spoken.message.media().next().unwrap().clone());
    assert_eq!(host.transcribe(request).answer().await.unwrap().text(), "Good day");
}
