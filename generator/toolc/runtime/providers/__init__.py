"""The formats of model providers: OpenAI, Anthropic, Gemini and Bedrock."""
