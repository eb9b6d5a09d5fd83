//! The jobs whose answer is a stream of events. Each row gives the trait that an author implements, the export that
//! calls it, and the [`Harness`](crate::testing::Harness) method that tests it.

use crate::{
    Adapter, Config, EmbeddingRequest, Events, ImageRequest, Job, RelayRequest, RerankRequest, Result, SpeechRequest,
    TextRequest, TranscriptionRequest,
};

/// What is called: a row's own function, or else the trait's method.
macro_rules! plan {
    ($first:path $(, $second:path)?) => {
        $first
    };
}

macro_rules! streamed {
    ($(
        $(#[$doc:meta])*
        trait $job:ident in $interface:ident {
            $(#[$method_doc:meta])*
            fn $function:ident($request:ty) $(through $plan:path)?;
        }
    )*) => {$(
        $(#[$doc])*
        ///
        #[doc = concat!("It is `", stringify!($interface), "` in [`export!`](crate::export).")]
        pub trait $job: Adapter {
            $(#[$method_doc])*
            fn $function(self, config: Config, request: $request, out: &mut Events) -> Result<Job>;
        }

        #[cfg(target_arch = "wasm32")]
        const _: () = {
            use crate::component::{Exported, bindings::$interface::exports::tolmach::adapter::$interface, exports::Answer};

            impl<E: Exported<Adapter: $job>> $interface::Guest for E {
                type Answer = Answer;

                fn $function(config: Config, request: $request) -> $interface::Answer {
                    $interface::Answer::new(Answer::start::<E::Adapter, _>(plan!($($plan,)? $job::$function), config, request))
                }
            }

            impl $interface::GuestAnswer for Answer {
                fn next(&self) -> Vec<crate::Event> {
                    self.next_batch()
                }
            }
        };

        #[cfg(not(target_arch = "wasm32"))]
        impl<A: $job> crate::testing::Harness<A> {
            #[doc = concat!("Runs [`", stringify!($job), "::", stringify!($function), "`] to its end.")]
            pub fn $function(&self, mut request: $request) -> crate::testing::Outcome {
                self.add_facts(&mut request.extra);
                self.run(plan!($($plan,)? $job::$function), request)
            }
        }
    )*};
}

streamed! {
    /// Chat and text completion.
    trait Text in text {
        /// Plans the call. Other adapters' custom parts have already been dropped from the request.
        fn generate(TextRequest) through crate::call::generate;
    }

    /// Text to speech.
    trait Speech in speech {
        /// Plans the call. The audio is one media block.
        fn speak(SpeechRequest);
    }

    /// Speech to text.
    trait Transcription in transcription {
        /// Plans the call. The words are one text block.
        fn transcribe(TranscriptionRequest);
    }

    /// Pictures from a prompt.
    trait Image in image {
        /// Plans the call. Each picture is a media block.
        fn draw(ImageRequest);
    }

    /// Vectors for texts.
    trait Embedding in embedding {
        /// Plans the call, usually with [`Job::batches`].
        fn embed(EmbeddingRequest);
    }

    /// Documents, ordered by how well each answers a query.
    trait Rerank in rerank {
        /// Plans the call, usually with [`Job::ranking`].
        fn rerank(RerankRequest);
    }

    /// Requests from clients of the vendor's own wire. See [`relay`](crate::relay).
    trait Relay in relay {
        /// Plans the call, for one of the endpoints that the description [relays](crate::Description::relays).
        fn relay(RelayRequest);
    }
}
